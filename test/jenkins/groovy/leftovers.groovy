// Prints what the controller still has of a case.
import org.csanchez.jenkins.plugins.kubernetes.KubernetesSlave

Jenkins.get().nodes.findAll { it instanceof KubernetesSlave && it.cloudName == name }.each {
    println "the node $it.nodeName"
}
Jenkins.get().queue.items.findAll { it.task.url.startsWith("job/$name-") }.each {
    println "the queue item $it.task.url"
}
