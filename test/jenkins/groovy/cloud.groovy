// Adds a case's cloud, with a URL and a tunnel as in the official chart.
import org.csanchez.jenkins.plugins.kubernetes.*
import org.csanchez.jenkins.plugins.kubernetes.model.KeyValueEnvVar
import org.csanchez.jenkins.plugins.kubernetes.pod.yaml.Merge

// All templates inherit this one. It gives pods the suite's DNS server, and halves an agent's CPU time.
def defaults = new PodTemplate()
defaults.name = 'defaults'
defaults.nodeUsageMode = Node.Mode.EXCLUSIVE
defaults.yaml = "spec: {dnsPolicy: None, dnsConfig: {nameservers: ['$address']}}"
defaults.yamlMergeStrategy = new Merge()
defaults.inheritYamlMergeStrategy = true
defaults.envVars = [new KeyValueEnvVar('JAVA_OPTS', '-XX:TieredStopAtLevel=1')]

def added = new KubernetesCloud(name)
added.namespace = name
added.jenkinsUrl = url
added.jenkinsTunnel = tunnel
added.podLabels = [new PodLabel('jenkins', 'slave'), new PodLabel('cloud', name)]
added.addTemplate(defaults)
added.defaultsProviderTemplate = defaults.name
Jenkins.get().clouds.add(added)
