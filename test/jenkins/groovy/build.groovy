// Starts a build of a case's job. A freestyle job has one shell step, and the cloud's name as its label.
import org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition
import org.jenkinsci.plugins.workflow.job.WorkflowJob

def job
if (kind == 'freestyle') {
    job = Jenkins.get().createProject(FreeStyleProject, jobName)
    job.assignedLabel = Label.get(name)
    job.buildersList.add(new hudson.tasks.Shell(script))
} else {
    job = Jenkins.get().createProject(WorkflowJob, jobName)
    job.definition = new CpsFlowDefinition(script, true)
}
job.save()
job.scheduleBuild2(0)
