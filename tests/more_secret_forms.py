"""Three batches of 60 forms. Each was scored once before the rules were changed to suit it."""

from tests.secret_forms import filled

_TEMPLATES = r"""
val dbPassword: String = "«word»"
let apiToken: String = "«key»"
my $db_pass = '«dated»';
(def db-password "«word»")
(setq openai-api-key "«key»")
config :shop, Shop.Repo, password: "«word»", hostname: "localhost"
{password, "«word»"},
smtpPassword <- "«leet»"
local redis_auth = "«mixed»"
Dim strPwd As String = "«word»"
#define WIFI_PASSWORD "«word»"
const char* mqtt_pass = "«word»";
static let clientSecret = "«words»"
final String _apiKey = '«letters»';
define('DB_PASSWORD', '«word»');
$cfg['Servers'][$i]['password'] = '«word»';
spring.datasource.password=«word»
storePassword '«word»'
wpa_passphrase=«phrase»
PresharedKey = «base64»
rootpw «word»
masterauth «dated»
AuthPass=«word»
snmp-server community «mixed» RO
enable secret «word»
username admin password 0 «word»
ansible_become_pass: «word»
ENV MAILGUN_KEY «letters»
ARG NPM_TOKEN=«uuid»
setenv PGPASSWORD «word»
set -gx OPENAI_API_KEY «key»
setx DB_PASSWORD «word»
heroku config:set SESSION_SECRET=«words»
kubectl create secret generic db --from-literal=password=«word»
helm install shop ./chart --set auth.rootPassword=«word»
az login --service-principal -u app -p «leet» --tenant shop
aws configure set aws_secret_access_key «base64»
vault kv put secret/shop api_key=«letters»
keytool -list -keystore shop.jks -storepass «word»
gpg --batch --passphrase «word» -d backup.gpg
nmcli dev wifi connect Home password «word»
net user admin «dated» /add
git config --global github.token «hex»
wget --user=ann --password=«word» https://example.com/a.zip
mvn deploy -Dgpg.passphrase=«word»
2031-02-03 10:00:01 DEBUG login attempt user=ann pass=«word» ip=10.0.0.1
INFO Using generated security password: «uuid»
[Note] A temporary password is generated for root@localhost: «marks»
GET /v1/items?access_token=«letters»&page=2 HTTP/1.1
> X-Auth-Token: «hex»
Credentials(username='ann', password='«word»')
{Host:db User:ann Password:«word» Port:5432}
The wifi password is «word».
Use the password «word» to unzip it.
I changed the admin password to «dated» yesterday
my token is «key», can you check why it fails?
Log in with ann / «leet» (password expires on Friday)
pw for the staging db: «word»
La password è «dated»
Server=db;Database=shop;User Id=sa;Password=«word»;Encrypt=true
private static final char[] KEYSTORE_PASSWORD = "«word»".toCharArray();
var secret = Encoding.UTF8.GetBytes("«words»");
let password = String::from("«word»");
cfg.Passwd = "«word»"
ENV['SMTP_PASSWORD'] ||= '«word»'
os.environ.setdefault("DJANGO_SECRET_KEY", "«words»")
app.secret_key = b'«words»'
NSString *apiKey = @"«letters»";
password :: String; password = "«word»"
:db/password "«word»"
$securePwd = ConvertTo-SecureString '«word»' -AsPlainText -Force
await page.fill('#password', '«word»');
cy.get('[name=password]').type('«dated»')
props.put("mail.smtp.password", "«word»");
new NetworkCredential("ann", "«word»")
WiFi.begin("HomeNet", "«dated»");
<add key="SmtpPassword" value="«word»" />
<Resource name="jdbc/shop" username="app" password="«word»"/>
<server><id>nexus</id><password>«word»</password></server>
admin_password = "«marks»" # change me
  - MYSQL_ROOT_PASSWORD=«word»
  bindCredential: «word»
//registry.example.com/:_authToken=«uuid»
Environment="GRAFANA_ADMIN_PASS=«word»"
option key '«dated»'
proxy_set_header X-Api-Key «letters»;
auth_pass «word»
set imap_pass = "«word»"
client-key-data: «base64»
| admin password | «dated» |
psql "host=db user=app password=«word» dbname=shop"
docker login -u ann -p «word» registry.example.com
gh secret set DEPLOY_TOKEN --body "«letters»"
flyctl secrets set COOKIE_SIGNING_KEY=«words»
redis-server --requirepass «word»
AUTH «dated»
mysqladmin -u root password '«word»'
openssl pkcs12 -export -passout pass:«word»
ansible-playbook site.yml -e "vault_pw=«word»"
terraform apply -var 'db_password=«word»'
mount -t cifs //nas/share /mnt -o username=ann,password=«word»
java -jar app.jar --spring.mail.password=«word»
ngrok config add-authtoken «key»
xfreerdp /u:ann /p:«dated» /v:desk
ALTER ROLE app WITH ENCRYPTED PASSWORD '«word»';
UPDATE users SET password = '«word»' WHERE id = 1;
level=debug msg="connecting" dsn="app:«word»@tcp(db:3306)/shop"
Parameters: {"user"=>{"email"=>"a@example.com", "password"=>"«word»"}}
Error: invalid API key provided: «key»
Root Token: «key»
Unseal Key 1: «base64»
Your one-time password is «digits»
Set-Cookie: session=«key»; HttpOnly
Here's the new API key — «key»
the db password should be «word», not the old one
Username is ann and password is «word»
Password (staging): «word»
creds are ann:«dated»
Das Passwort lautet «word»
비밀번호: «dated»
const val SIGNING_PASSWORD = "«word»"
public string ClientSecret { get; set; } = "«words»";
const dbPass = process.env.DB_PASS || '«word»';
password = os.getenv("DB_PASSWORD", "«word»")
conn = psycopg2.connect(host="db", user="app", password="«word»")
@Value("${jwt.secret:«words»}")
builder.password("«word»").roles("USER")
client := redis.NewClient(&redis.Options{Addr: "db:6379", Password: "«word»"})
Stripe.api_key = "«letters»"
'secret' => env('PUSHER_SECRET', '«hex»'),
let token = "«key»".to_string();
secret_key_base: «hex»
self.admin_pwd = '«leet»'
headers = {"Authorization": "Token «hex»"}
curl_setopt($ch, CURLOPT_USERPWD, "ann:«dated»");
PASSWORD CONSTANT VARCHAR2(30) := '«word»';
mail.password = «word»
"ConnectionString": "Host=db;Username=app;Password=«word»"
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-«word»}
- { name: API_SECRET, value: «words» }
webhook_secret: «words»
services.grafana.settings.security.admin_password = "«word»";
psk="«phrase»"
<property name="hibernate.connection.password">«word»</property>
<string name="maps_api_key">«key»</string>
default login anonymous password «word»
sasl.jaas.config=PlainLoginModule required username="app" password="«word»";
CELERY_BROKER_URL=amqp://app:«word»@mq:5672//
GF_SECURITY_ADMIN_PASSWORD = «word»
encryption.key=«base64»
$env:AZURE_CLIENT_SECRET = "«mixed»"
export TF_VAR_db_password=«word»
mongosh --username app --password «word»
wrangler secret put API_TOKEN <<< "«key»"
dotnet user-secrets set "Db:Password" "«word»"
npm config set _authToken «uuid»
twine upload -u __token__ -p «key» dist/*
influx setup --username ann --password «dated» --force
echo "«word»" | sudo -S apt update
ssh-keygen -t ed25519 -N "«phrase»" -f id_shop
gcloud sql users set-password postgres --instance=shop --password=«word»
rclone config create nas sftp host nas user ann pass «dated»
security add-generic-password -a ann -s shop -w «word»
CREATE LOGIN app WITH PASSWORD = N'«leet»';
db.createUser({user: "app", pwd: "«word»", roles: []})
WARN auth failed for user 'ann' with password '«word»'
DEBUG:urllib3:body=username=ann&password=«word»&remember=1
{"level":"info","apiKey":"«letters»","msg":"start"}
Initial admin password: «word»
+ export SONAR_TOKEN=«hex»
AccessKeyId: ann, SecretAccessKey: «base64»
Generated app password for ann: «letters»
ok the password's «dated», try again
you can ssh in as deploy, password «dated»
The passphrase for the key is "«phrase»"
I set JWT_SECRET to «words» in production
Temp password -> «leet»
**Password:** `«word»`
Mi contraseña es «word»
use this key for the weather API: «hex»
"""
MORE_FORMS = [filled(template) for template in _TEMPLATES.strip().splitlines()]
