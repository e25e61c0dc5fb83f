"""Ways of writing a secret, set down before the rules were. Every value is made up.

Do not change a form to suit the rules: `python -m tests.benchmarks.redaction` scores them.
"""

VALUES = {
    "«key»": "Vb3nQ8sLw1Zr6TkXy4Hd9Jm2",
    "«hex»": "9f3c7a1e5b8d2f604c1a7e93b5d8026f",
    "«uuid»": "7c1e9b52-3fa4-4d86-b0e7-52a9c3f81d64",
    "«base64»": "q7Zr/Lw2+Xk9Rv4Tb8Nm3Hc6Jd5Fs1Gp0Ya7Ue2w==",
    "«mixed»": "Gx7rT2mq9Lp",
    "«marks»": "k9#Vq!2&zR$w^8p",
    "«leet»": "Tr0ub4dor!x",
    "«dated»": "Marmalade2031",
    "«word»": "wolfsbane",
    "«words»": "plinth-otter-gravy-mango",
    "«phrase»": "velvet anchor pickle storm",
    "«digits»": "83920571",
    "«letters»": "qhzvkwpxjtrbnmdf",
}
_ONE_LINE = r"""
export STRIPE_API_KEY=«key»
DB_PASSWORD=«word»
DB_PASS='«marks»'
PGPASSWORD=«dated» psql -h db -U app
MYSQL_PWD=«leet» mysqldump shop
set -x GITEA_TOKEN «hex»
setenv SMTP_PASSWORD «mixed»
setx OPENWEATHER_KEY "«hex»"
set "ADMIN_PASSWORD=«leet»"
$env:AZURE_CLIENT_SECRET = "«base64»"
: "${VAULT_TOKEN:=«key»}"
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-«dated»}
ENV JWT_SECRET «key»
ARG NPM_TOKEN=«uuid»
SIGNING_KEY ?= «hex»
docker run -e REDIS_PASSWORD=«words» redis
GMAIL_APP_PASSWORD=«letters»
os.environ["SERVICE_TOKEN"] = "«key»"
os.environ.setdefault("SECRET_KEY", "«marks»")
os.getenv("DB_PASSWORD", "«dated»")
app.config['SECRET_KEY'] = '«words»'
conn = connect(host="db", user="app", password="«word»")
API_KEY: Final[str] = "«key»"
password: Optional[str] = "«leet»"
secret = b"«hex»"
api_key = SecretStr("«key»")
requests.get(url, auth=("admin", "«leet»"))
HTTPBasicAuth("bob", "«dated»")
smtp.login("bob@example.com", "«letters»")
headers = {"X-Api-Key": "«uuid»"}
const apiKey = `«key»`;
const token = process.env.TOKEN || '«hex»';
const secret = process.env.SESSION_SECRET ?? "«words»";
localStorage.setItem('authToken', '«key»')
{ user: 'bob', pass: '«mixed»' }
private readonly clientSecret: string = '«base64»';
xhr.setRequestHeader("Authorization", "Bearer «key»");
await page.fill('#password', '«leet»')
if (password === "«dated»") {
private static final String ACCESS_TOKEN = "«key»";
dataSource.setPassword("«marks»");
props.put("ssl.keystore.password", "«word»");
char[] password = "«leet»".toCharArray();
val apiSecret: String = "«hex»"
storePassword '«dated»'
let apiKey: String = "«key»"
NSString *const kApiKey = @"«hex»";
static SECRET: &'static str = "«key»";
let password = String::from("«leet»");
const TOKEN: &[u8; 24] = b"«key»";
var apiToken string = "«key»"
jwtKey := []byte("«words»")
cfg := Config{User: "app", Password: "«marks»"}
req.SetBasicAuth("admin", "«mixed»")
#define WIFI_PASSWORD "«phrase»"
const char api_key[] = "«hex»";
std::string secret{"«key»"};
new NetworkCredential("svc", "«leet»")
Dim password As String = "«dated»"
define( 'AUTH_KEY', '«marks»' );
$config['smtp_pass'] = '«word»';
'password' => env('DB_PASSWORD', '«mixed»'),
ENV['RAILS_MASTER_KEY'] ||= '«hex»'
:consumer_secret => "«key»"
config :app, secret_key_base: "«base64»"
(def api-key "«key»")
(setq gptel-api-key "«key»")
api_key <- "«hex»"
my $passwd = '«leet»';
{password, "«dated»"}
<password>«marks»</password>
<ApiKey>«uuid»</ApiKey>
<add key="ClientSecret" value="«base64»" />
<property name="hibernate.connection.password">«word»</property>
<user username="tomcat" password="«dated»" roles="admin"/>
<string name="maps_api_key">«key»</string>
<meta-data android:name="io.fabric.ApiKey" android:value="«hex»"/>
<wsse:Password Type="PasswordText">«leet»</wsse:Password>
<secret><![CDATA[«mixed»]]></secret>
<input type="hidden" name="csrf_token" value="«key»">
{"password":"«marks»"}
{"name": "DB_PASSWORD", "value": "«dated»"}
{"ParameterKey": "MasterUserPassword", "ParameterValue": "«leet»"}
{"auths": {"registry.example.com": {"auth": "«base64»"}}}
"{\"api_key\": \"«key»\"}"
"{\\\"refresh_token\\\":\\\"«hex»\\\"}"
{&quot;password&quot;:&quot;«mixed»&quot;}
"api_keys": ["«key»"]
"SecretString": "«leet»"
"privateKey": "0x«hex»"
password: «word»
password: «marks»
passphrase: «phrase»
mnemonic = "«phrase»"
  bindPW: «mixed»
hmac_key: «hex»
license_key = «uuid»
spring.datasource.password=«words»
aws_secret_access_key = «base64»
//registry.example.com/:_authToken=«uuid»
PresharedKey = «base64»
psk="«phrase»"
wpa_passphrase=«words»
requirepass «dated»
rootpw «leet»
enable secret 5 «mixed»
pin_code: «digits»
password = «digits»
cookie_salt: «key»
Server=db;User Id=sa;Password=«leet»;Encrypt=true
Driver={ODBC};Uid=app;Pwd=«dated»;
host=db user=app password=«word» sslmode=require
Endpoint=sb://x.example.net/;SharedAccessKeyName=root;SharedAccessKey=«base64»
CREATE USER app WITH PASSWORD '«word»';
ALTER ROLE app ENCRYPTED PASSWORD '«marks»';
CREATE USER 'app'@'%' IDENTIFIED BY '«leet»';
ALTER USER root IDENTIFIED WITH mysql_native_password BY '«dated»';
create user scott identified by «mixed»;
SET PASSWORD FOR 'bob'@'localhost' = '«leet»';
UPDATE users SET password = crypt('«dated»', gen_salt('bf'));
INSERT INTO users (name, password) VALUES ('bob', '«leet»');
db.createUser({user: "app", pwd: "«word»"})
mysql -h db -uroot -p«dated» shop
mysqldump -u root -p'«marks»' shop
sshpass -p «word» ssh bob@host
docker login -u bob -p «mixed» registry.example.com
redis-cli -h cache -a «dated» ping
sqlcmd -S db -U sa -P '«leet»'
ldapsearch -x -D cn=admin -w «mixed»
mongosh --username app --password «word»
deploy --api-key=«key» --verbose
keytool -list -storepass «dated»
openssl pkcs12 -export -passout pass:«word»
java -Djavax.net.ssl.trustStorePassword=«mixed» -jar app.jar
kubectl create secret generic db --from-literal=password=«leet»
gh secret set DEPLOY_KEY --body "«key»"
aws configure set aws_secret_access_key «base64»
aws ssm put-parameter --name /prod/db/password --value «mixed»
vault login «key»
ngrok config add-authtoken «key»
echo "«leet»" | docker login -u bob --password-stdin
echo 'bob:«dated»' | chpasswd
htpasswd -b .htpasswd bob «mixed»
ConvertTo-SecureString "«leet»" -AsPlainText -Force
curl -fsSu bob:«word» https://example.com
curl --user "bob@example.com:«marks»" https://example.com
curl -d 'username=bob&password=«dated»&next=/' https://example.com
wget --http-password=«mixed» https://example.com
redis://:«word»@cache:6379/0
mongodb+srv://app:«leet»@cluster0.example.net/shop
amqp://bob@example.com:«mixed»@mq.example.com
https://«hex»@git.example.com/team/repo.git
app:«dated»@tcp(db:3306)/shop
jdbc:oracle:thin:scott/«mixed»@db:1521:orcl
https://api.example.com/v1/data?city=Oslo&appid=«hex»
https://maps.example.com/api?key=«key»&v=3
https://example.com/cb#access_token=«key»&type=bearer
https://bucket.example.com/a.png?X-Amz-Signature=«hex»
https://example.com/?next=%2Fa%3Ftoken%3D«key»
https://discord.com/api/webhooks/123456789012345678/«key»
https://api.telegram.org/bot123456789:AA«key»«mixed»/getMe
machine example.com login bob password «word»
Authorization: Basic «base64»
Authorization: ApiKey «key»
Proxy-Authorization: «hex»
-H 'PRIVATE-TOKEN: «key»'
Ocp-Apim-Subscription-Key: «hex»
Cookie: theme=dark; sessionid=«hex»
Set-Cookie: JSESSIONID=«hex»; Path=/; HttpOnly
proxy_set_header X-Auth-Token «key»;
my password is «dated», can you log in?
The password for the staging database is «leet»
use the token «key» to call it
Here's my API key: «hex»
I changed the admin password to "«word»" yesterday
log in as bob with password «mixed»
«key» is my api key
creds are admin / «leet»
login: bob, pw: «dated»
**Client secret**: `«base64»`
| API token | «key» |
Secret access key (keep it safe): «base64»
the wifi password is «word»
Passwort: «dated»
contraseña: «leet»
mot de passe : «mixed»
密码：«dated»
пароль: «mixed»
Password = “«leet»”
INFO generated root password -> «mixed»
Error: invalid token '«key»'
"""
_SEVERAL_LINES = (
    "- name: SMTP_PASSWORD\n  value: «word»",
    '- name: API_TOKEN\r\n  value: "«key»"\r\n',
    "    12→    - name: DB_PASSWORD\n    13→      value: «dated»",
    "+  - name: CLIENT_SECRET\n+    value: «hex»",
    r"- name: DB_PASSWORD\n  value: «mixed»\n",
    r"USER=bob\r\nPASSWORD=«leet»\r\nPORT=1",
    "[db]\r\nuser=app\r\npassword=«word»\r\n",
    "password: >-\n  «mixed»",
    "api_key:\n  «key»",
    'const clientSecret =\n  "«base64»";',
    'SECRET_KEY = (\n    "«marks»"\n)',
    'token = """\n«key»\n"""',
    "<key>APIKey</key>\n<string>«key»</string>",
    "<password>\n  «leet»\n</password>",
    'variable "db_password" {\n  type    = string\n  default = "«dated»"\n}',
    "machine example.com\n  login bob\n  password «word»",
    "kind: Secret\ndata:\n  tls.key: «base64»",
    "deploy --token \\\n  «key»",
    "mysql -h db \\\n  -u root \\\n  -p«mixed»",
    "Your new access token:\n\n```\n«key»\n```",
    "user,password\nbob,«leet»",
    "-----BEGIN OPENSSH PRIVATE KEY-----\r\n«base64»\r\n-----END OPENSSH PRIVATE KEY-----",
    r'"-----BEGIN PRIVATE KEY-----\n«base64»\n-----END PRIVATE KEY-----\n"',
    "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n«base64»\n-----END PGP PRIVATE KEY BLOCK-----",
)
# Written after the first rules, and scored once before they were tuned on these too.
_LATER = r"""
SENTRY_AUTH_TOKEN: '«hex»'
DJANGO_SUPERUSER_PASSWORD = «dated»
TF_VAR_db_password=«word» terraform apply
- MARIADB_ROOT_PASSWORD=«word»
Environment="GRAFANA_ADMIN_PASS=«leet»"
SetEnv DB_PASSWD «mixed»
fastcgi_param APP_SECRET «hex»;
System.setProperty("javax.net.ssl.keyStorePassword", "«word»");
Environment.SetEnvironmentVariable("ApiToken", "«key»");
public string ClientSecret { get; set; } = "«base64»";
final apiKey = const String.fromEnvironment('KEY', defaultValue: '«key»');
buildConfigField "String", "API_KEY", "\"«key»\""
Sys.setenv(GITHUB_PAT = "«key»")
local api_token = [[«key»]]
apiKey :: Text; apiKey = "«key»"
@Value("${jwt.secret:«words»}")
jwt.sign(payload, '«key»', { expiresIn: '1h' })
Fernet(key=b'«base64»')
self._password = u'«word»'
parser.add_argument("--password", default="«dated»")
user, password = "bob", "«leet»"
mysqli_connect("localhost", "root", "«leet»", "shop");
DriverManager.getConnection(url, "app", "«dated»");
cy.get('[name=password]').type('«leet»')
.password("«word»")
["--token", "«key»"]
args: ["--db-password", "«word»"]
<Password value="«word»"/>
<entry key="mail.password">«dated»</entry>
<env name="API_SECRET" value="«word»"/>
CREATE LOGIN app WITH PASSWORD = N'«marks»';
CHANGE MASTER TO MASTER_PASSWORD='«word»';
GRANT ALL ON shop.* TO app IDENTIFIED BY "«word»";
AUTH default «key»
az login --service-principal -u app -p «base64» --tenant t
helm install db chart --set auth.rootPassword=«word»
net use Z: \\files\share /user:bob /password:«leet»
nmcli dev wifi connect Home password «dated»
rabbitmqctl add_user app «leet»
gpg --batch --passphrase «words» -d a.gpg
git clone https://oauth2:«key»@git.example.com/a.git
ftp://bob:«marks»@files.example.com/
db.example.com:5432:shop:app:«leet»
x-goog-api-key: «key»
authorization=Bearer%20«key»
the root pw on that box is «leet»
Password for user bob: «dated»
Temporary password (expires in 24 hours): «mixed»
our webhook signing secret, «key», stopped working
I tried «leet» as the password but it fails
the key is «key»
username bob and password «word»
Password - «dated»
db password = «word»
recovery phrase: «phrase»
api_key	«hex»
{'Key': 'db_password', 'Value': '«word»'}
DB_PASSWORD_PROD=«word»
dbPasswordProd: "«dated»"
secretKeyHex: "«hex»"
"""
LATER_TEMPLATES = tuple(_LATER.strip().splitlines())
TEMPLATES = (*_ONE_LINE.strip().splitlines(), *_SEVERAL_LINES)


def filled(template):
    """The text of a form, and the secret in it."""
    secret = next(value for slot, value in VALUES.items() if slot in template)
    for slot, value in VALUES.items():
        template = template.replace(slot, value)
    return template, secret


def leaks(secret, text):
    """Whether any five characters in a row of the secret can be read in the text."""
    return any(secret[at : at + 5] in text for at in range(len(secret) - 4))


FORMS = [filled(template) for template in TEMPLATES]
LATER_FORMS = [filled(template) for template in LATER_TEMPLATES]
