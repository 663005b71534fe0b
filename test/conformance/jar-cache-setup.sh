#!/bin/sh
# Builds three plugins. Each answers with a text from its jar: unlike the first class, that comes from the cache if it can.
set -e
mkdir plugin
cat > plugin/Plugin.java <<'JAVA'
import java.io.IOException;

public class Plugin implements hudson.remoting.Callable<String, IOException> {
  public String call() throws IOException {
    return new String(Plugin.class.getResourceAsStream("/answer").readAllBytes());
  }

  public void checkRoles(org.jenkinsci.remoting.RoleChecker checker) {}
}
JAVA
javac --release 17 -proc:none -cp "$JENKINS_AGENT_FILE" plugin/Plugin.java
for name in first upgraded planted; do
	echo "runs $name" > plugin/answer
	jar cf "$name.jar" -C plugin .
done
