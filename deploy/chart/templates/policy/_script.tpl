{{/*
Finds the shell scripts whose last command only keeps the container running.

That command must really be one. It is not if it follows a pipe, or is part of a comment, a string or a here-document.
So the regular expression below reads the whole script as a shell does, word by word.
In case of doubt a script is left alone.
*/}}
{{- define "jnlp-launcher.policy.script" -}}
{{- /* A word starts with anything but a #. It may have quoted parts and escaped characters. */}}
{{- $quoted := `'[^']*'|"(?:[^"\\]|\\.)*"` }}
{{- $wordStart := print `(?:[^\s;&|()<>'"\\#]|\\[^\n]|` $quoted `)` }}
{{- $wordRest := print `(?:[^\s;&|()<>'"\\]|\\.|` $quoted `)*` }}
{{- $word := print $wordStart $wordRest }}
{{- $comment := `#[^\n]*\n` }}
{{- $continuation := `\\\n` }}

{{- /* A script is a row of tokens. */}}
{{- $token := print `(?:(?:` $word `)?[ \t\n;&|()<>]|` $comment `|` $continuation `)` }}
{{- $blank := print `(?:[ \t\n]|` $comment `|` $continuation `)` }}

{{- /* A command ends at ; or &&. It also ends at a line break, unless an operator such as | comes just before. */}}
{{- $endsAtOperator := print `(?:` $word `)?(?:;|&&)` }}
{{- $endsAtLineBreak := print `(?:` $word `|\))(?:[ \t]*&)?(?:[ \t]*\n|[ \t]+` $comment `)` }}
{{- $earlierCommands := print $token `*(?:` $endsAtOperator `|` $endsAtLineBreak `)` }}

{{- $waits := print `cat|tail[ \t]+-f[ \t]+/dev/null|sleep[ \t]+` (include "jnlp-launcher.policy.duration" .) }}
{{- $last := print `(?:exec[ \t]+)?(?:/usr/bin/|/bin/)?(?:` $waits `)[ \t]*;?[ \t\n]*$` }}
{{- $script := print `(?s)^(?:` $earlierCommands `)?` $blank `*` $last }}

{{- /* A trap needs its shell. An alias or a function may redefine the command. Other input would make cat end. */}}
{{- $needsTheShell := `\b(trap|alias|function)\b|\([ \t]*\)|\bexec\b[^\n;]*<` }}
{{- $hereDocument := `<<-?[ \t]*[^\s;&|()<>]*` -}}

# The script of each container that runs "sh -c SCRIPT", or "". The limit keeps the policy within its cost budget.
- name: script
  expression: |-
    variables.words.transformMap(name, words,
      variables.command[name] in ['sh', 'bash', 'ash', 'dash'] &&
      size(words) >= 3 &&
      size(words[size(words) - 1]) <= 8192 &&
      words.all(i, word, i == 0 || i == size(words) - 1 || word.matches('^(-[celouvx]+|--|--login|pipefail)$')) &&
      words.exists(word, word.matches('^-[a-z]*c[a-z]*$'))
        ? words[size(words) - 1] : '')
# The end of that script, from its last command on, if that command only waits. Otherwise "".
- name: lastCommand
  expression: |-
    variables.script.transformMap(name, script,
      script != '' &&
      script.matches({{ toJson $script }}) &&
      !script.matches({{ toJson $needsTheShell }}) &&
      // Each here-document must have ended before the last command.
      script.findAll({{ toJson $hereDocument }}).all(start,
        start.find('\\w+') != '' &&
        script.substring(script.lastIndexOf(start)).trim().contains('\n' + start.find('\\w+') + '\n'))
        ? script.find({{ toJson $last }}) : '')
{{- end }}
