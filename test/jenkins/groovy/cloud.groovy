// Adds a case's cloud, with a URL and a tunnel as in the official chart.
import org.csanchez.jenkins.plugins.kubernetes.*
import org.csanchez.jenkins.plugins.kubernetes.model.KeyValueEnvVar

// All templates inherit this one. It halves an agent's CPU time.
def defaults = new PodTemplate()
defaults.name = 'defaults'
defaults.nodeUsageMode = Node.Mode.EXCLUSIVE
defaults.envVars = [new KeyValueEnvVar('JAVA_OPTS', '-XX:TieredStopAtLevel=1')]

def added = new KubernetesCloud(name)
added.namespace = name
added.jenkinsUrl = url
added.jenkinsTunnel = tunnel
added.podLabels = [new PodLabel('jenkins', 'slave'), new PodLabel('cloud', name)]
added.addTemplate(defaults)
added.defaultsProviderTemplate = defaults.name
Jenkins.get().clouds.add(added)
