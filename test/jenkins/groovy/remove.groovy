// Removes a case's cloud, and ends its builds if it has failed halfway.
import org.jenkinsci.plugins.workflow.job.WorkflowJob

def jenkins = Jenkins.get()
jenkins.getItems(WorkflowJob).findAll { it.name.startsWith("$name-") && it.building }.each { it.lastBuild.doKill() }
jenkins.queue.items.findAll { it.task.url.startsWith("job/$name-") }.each { jenkins.queue.cancel(it) }

def cloud = jenkins.getCloud(name)
jenkins.clouds.remove(cloud)
// The plugin never stops these, and they would ask for the deleted namespace's pods again and again.
cloud.@informers?.values()*.close()
