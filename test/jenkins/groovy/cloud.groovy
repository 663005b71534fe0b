// Adds a case's cloud, with a URL and a tunnel as in the official chart.
import org.csanchez.jenkins.plugins.kubernetes.*

def added = new KubernetesCloud(name)
added.namespace = name
added.jenkinsUrl = url
added.jenkinsTunnel = tunnel
added.podLabels = [new PodLabel('jenkins', 'slave'), new PodLabel('cloud', name)]
Jenkins.get().clouds.add(added)
