// Runs at each start of a controller. As in the official chart, only a user who has logged in may do anything.
import hudson.model.*
import hudson.security.*
import jenkins.model.*
import jenkins.security.ApiTokenProperty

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
