// Runs at each start of a controller. As in the official chart, only a user who has logged in may do anything.
import hudson.ExtensionList
import hudson.model.*
import hudson.security.*
import io.fabric8.kubernetes.api.model.PodDNSConfig
import jenkins.model.*
import jenkins.security.ApiTokenProperty
import jenkins.util.Timer
import org.csanchez.jenkins.plugins.kubernetes.pod.decorator.PodDecorator

// Pods ask the suite's DNS server. An inherited template cannot do this: a merge drops fields of a case's own YAML.
ExtensionList.lookup(PodDecorator).add(0, { cloud, pod ->
    pod.spec.dnsPolicy = 'None'
    pod.spec.dnsConfig = new PodDNSConfig(nameservers: [System.getenv('DNS_ADDRESS')])
    pod
} as PodDecorator)

// Jenkins may look for a new label's clouds before a podTemplate has added its template, and keeps the answer for minutes.
Timer.get().scheduleWithFixedDelay({
    Jenkins.get().queue.buildableItems*.assignedLabel.findAll { it != null && it.clouds.empty }.each {
        it.reset()
        it.nodeProvisioner.suggestReviewNow()
    }
}, 2, 2, java.util.concurrent.TimeUnit.SECONDS)

def jenkins = Jenkins.get()
if (!(jenkins.securityRealm instanceof HudsonPrivateSecurityRealm)) {
    def realm = new HudsonPrivateSecurityRealm(false, false, null)
    jenkins.securityRealm = realm
    def admin = realm.createAccount('admin', UUID.randomUUID().toString())
    admin.getProperty(ApiTokenProperty).tokenStore.addFixedNewToken('tests', System.getenv('ADMIN_TOKEN'))
    admin.save()
    jenkins.authorizationStrategy = new FullControlOnceLoggedInAuthorizationStrategy(allowAnonymousRead: false)
    jenkins.numExecutors = 0
    jenkins.quietPeriod = 0
    jenkins.slaveAgentPort = System.getenv('AGENT_PORT') as int
    JenkinsLocationConfiguration.get().url = System.getenv('ROOT_URL')
    jenkins.save()
}
