BEGIN TRANSACTION;
CREATE TABLE access_tokens (
    id          TEXT PRIMARY KEY,
    hash        TEXT NOT NULL UNIQUE,
    kind        TEXT NOT NULL,
    actor       TEXT NOT NULL,
    role        TEXT NOT NULL,
    tenant      TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    environment TEXT NOT NULL,
    user_id     TEXT REFERENCES users (id) ON DELETE CASCADE,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    expires_at  TIMESTAMP
);
INSERT INTO "access_tokens" VALUES('3jycupd46i27','6a0cdf80649e8735138c59d2e8235deef79dde7d6db23e457e0921836562a268','machine','admin','operator','system','',NULL,'shc','2027-01-04 12:14:40.45448+00:00',NULL);
CREATE TABLE addresses (
    node        TEXT NOT NULL REFERENCES nodes (name),
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    place       INTEGER NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    service     TEXT NOT NULL,
    replica     INTEGER NOT NULL,
    PRIMARY KEY (node, tenant, environment, place),
    UNIQUE (stack_id, service, replica)
);
INSERT INTO "addresses" VALUES('local','default','production',2,'dccjdapqjdnc','web',1);
CREATE TABLE allowances (
    tenant TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    kind   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (tenant, kind, value)
);
INSERT INTO "allowances" VALUES('acme','domain','acme.example.com');
CREATE TABLE audit_events (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    actor       TEXT NOT NULL,
    code        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    deployment  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL
, detail TEXT NOT NULL DEFAULT '');
INSERT INTO "audit_events" VALUES('ojagqocgewir','default','production','admin','A200106BDLADD','sha256:ce9742b7d04c96b8fa6e69449efc201f9fc4a7eed6639ecd7a8e8976301fd576','','2027-01-04 12:14:41.104986+00:00','');
INSERT INTO "audit_events" VALUES('oztsbswyaynz','default','production','admin','A200100STKINS','kept','oztsbswyaynz','2027-01-04 12:14:41.503102+00:00','');
INSERT INTO "audit_events" VALUES('cyndvt6ado3g','default','production','admin','A200101STKUNI','kept','cyndvt6ado3g','2027-01-04 12:14:41.746806+00:00','');
INSERT INTO "audit_events" VALUES('c65vyfpiti4y','default','production','admin','A200100STKINS','hello','c65vyfpiti4y','2027-01-04 12:14:42.174371+00:00','');
INSERT INTO "audit_events" VALUES('m4dwiycv74fn','acme','','admin','A200130TENADD','acme','','2027-01-04 12:14:42.185806+00:00','');
INSERT INTO "audit_events" VALUES('eywrrz77qohh','acme','','admin','A200132TENALW','acme','','2027-01-04 12:14:42.199491+00:00','acme.example.com');
INSERT INTO "audit_events" VALUES('xik33wraimws','acme','','admin','A200140QUOSET','acme','','2027-01-04 12:14:42.211988+00:00','stacks 7');
INSERT INTO "audit_events" VALUES('3k5kwutdij32','acme','production','admin','A200160SECSET','greeting','','2027-01-04 12:14:42.227733+00:00','');
INSERT INTO "audit_events" VALUES('ywtklyqturtf','acme','','admin','A200150USRADD','lead@acme','','2027-01-04 12:14:42.329637+00:00','admin');
CREATE TABLE bundles (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    digest      TEXT NOT NULL,
    sealed      BYTEA NOT NULL,
    stored_by   TEXT NOT NULL,
    stored_at   TIMESTAMP NOT NULL,
    PRIMARY KEY (tenant, environment, digest),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "bundles" VALUES('default','production','sha256:ce9742b7d04c96b8fa6e69449efc201f9fc4a7eed6639ecd7a8e8976301fd576',X'01B5805749FC34B78C13E68BBD0565639169FE885B0F2483494589C5A359FA08124D89EB00B980889B43EF187FC8F8323A6EF37321B7948F6511EC81DC1EDA26CB266771BF5E1143E4B0A299DF09656716BD248544A12C365848291DBA5F001A85E50A520691F6A3379C4FBE73A6AB1EDCDF74C4EA6ECA44611A4CDCD81710E9D5D7809D9D88CCD463E0C3D4FCC06F28CA234402ED32FCF2566112E6D70DDC8C652782D1302C7568935569F3B11165B770EC5DEEEB05F7026BE4A8315ABC4BBF132986D407A99950B1897B4E550328818006EA35C1BD85072DF11F21F0C9302C5A6FB3C20B38A56455A189773BFF44F075F44FE3FD09D68E5CBD5ECD5AC3698CEE88563B1D603D16CC04C48B173830FACE3140BC9995E4BF3B6B009F843FB022406FF046140042936260A152170C1655A93D33469455D8C9E654375E591525A821D6B433A7C6D15C7BEA13DE5F1EB27DB653034085ACCF0A52CBE489BC9163951A7D0CFEF3','admin','2027-01-04 12:14:41.110311+00:00');
INSERT INTO "bundles" VALUES('default','production','sha256:ffda6fd54dd204f9d96d4f39719110e6b45e90b8b0ff05e0b5d1f50e4f800e57',X'018426D1356EFF580D1B57FFD6EFE0D8251ECB05719FD43277086BA6D3DAFB9F1211471F1008C73441E6FEC1C334BF20E7CB3DCE01F6914C8D0A1F0AAC3DB6C5B8CB9904C09730E28BFA41CE5492AB882BC150E5A0A2F147F2581C1ADFA3135035D3580D549BFDE07B61088CA65293E0EEC8D84EF5B507A52543B5E64F02D10569DEEB197ECD34CEC21B23A61E01F1838B5BA293A731BD524EB36524E99E6186BFF336142DF12E7ACFE7D32ECE38B8DF3D186F165B55E027DFA6191CF1AA50FC75316DB993BE93A5F5AE7B8CC6FE663D53573C2C1FB46E178EDB55949340305C018F8729F173B33EBE66B9C13E97CECD18E468C8409FCD482416AC308F46AA43A47FCBBB0BFE3ECD3C9B9384C8351391FFA35350AFACFC49DBE4C2352055F1B58A0DC0C852BEF708AB2BCE2B83E2557EB6B2322ECAF4034428019546C43F2A8F10C0A17BDABFD7DB2D2A113B5AD7F6F610E25472247F0C5B46D3E435DF985683CAA96B0FF90F1ECB8CC73227569608570E9B7645815B84F0E718621FEFEEDA61EA3E7E31C8C9B86F39CD1F357C831932E11AB19F922B8B753C7652DF632CDB879834EACFE0E95B10BBAAA13708F877DDF708CF579C46D9D14AADD2B46C34AF5D0997AFABF4D00E3FF51744F9323D53','admin','2027-01-04 12:14:41.750313+00:00');
CREATE TABLE data_records (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    app         TEXT NOT NULL,
    node        TEXT NOT NULL REFERENCES nodes (name),
    provider    TEXT NOT NULL,
    disk        BIGINT NOT NULL,
    secrets_key TEXT NOT NULL,
    removing    BOOLEAN NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL, measured BIGINT NOT NULL DEFAULT 0, grants TEXT,
    UNIQUE (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "data_records" VALUES('xr2qe3edff4k','default','production','kept','store','local','local',0,'oztsbswyaynz',0,'admin','2027-01-04 12:14:41.111293+00:00',7,NULL);
INSERT INTO "data_records" VALUES('mzxztuvud2fe','default','production','hello','hello','local','local',0,'',0,'admin','2027-01-04 12:14:41.751241+00:00',0,NULL);
CREATE TABLE deployments (
    id           TEXT PRIMARY KEY,
    tenant       TEXT NOT NULL,
    environment  TEXT NOT NULL,
    actor        TEXT NOT NULL,
    kind         TEXT NOT NULL,
    subject      TEXT NOT NULL,
    subject_id   TEXT NOT NULL,
    revision     INTEGER NOT NULL,
    lock_key     TEXT UNIQUE,
    status       TEXT NOT NULL,
    rollback     TEXT NOT NULL,
    no_rollback  BOOLEAN NOT NULL,
    error        TEXT,
    step_count   INTEGER NOT NULL,
    progress     DOUBLE PRECISION NOT NULL,
    created_at   TIMESTAMP NOT NULL,
    finished_at  TIMESTAMP
);
INSERT INTO "deployments" VALUES('oztsbswyaynz','default','production','admin','install','kept','y37uhyzuupll',1,NULL,'succeeded','none',0,NULL,16,1.0,'2027-01-04 12:14:41.110664+00:00','2027-01-04 12:14:41.502844+00:00');
INSERT INTO "deployments" VALUES('cyndvt6ado3g','default','production','admin','uninstall','kept','y37uhyzuupll',1,NULL,'succeeded','none',0,NULL,11,1.0,'2027-01-04 12:14:41.50506+00:00','2027-01-04 12:14:41.746536+00:00');
INSERT INTO "deployments" VALUES('c65vyfpiti4y','default','production','admin','install','hello','dccjdapqjdnc',1,NULL,'succeeded','none',0,NULL,18,1.0,'2027-01-04 12:14:41.750663+00:00','2027-01-04 12:14:42.174166+00:00');
CREATE TABLE environments (
    tenant TEXT NOT NULL REFERENCES tenants (name),
    name   TEXT NOT NULL, removing BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (tenant, name)
);
INSERT INTO "environments" VALUES('system','system',0);
INSERT INTO "environments" VALUES('default','production',0);
INSERT INTO "environments" VALUES('acme','production',0);
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-04 12:14:40');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-04 12:14:40');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2027-01-04 12:14:40');
CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node        TEXT NOT NULL REFERENCES nodes (name),
    routes      TEXT NOT NULL
);
INSERT INTO "hosts" VALUES('hello.example.com','default','production','dccjdapqjdnc','local','[{"host":"hello.example.com","endpoints":["10.208.4.2:8080"]}]');
INSERT INTO "hosts" VALUES('hello.localhost','default','production','dccjdapqjdnc','local','[{"host":"hello.localhost","endpoints":["10.208.4.2:8080"]}]');
CREATE TABLE installation (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL
);
INSERT INTO "installation" VALUES(1,'xamk2gkpuhvo');
CREATE TABLE named_secrets (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL REFERENCES tenants (name),
    environment TEXT NOT NULL,
    kind        TEXT NOT NULL,
    name        TEXT NOT NULL,
    set_by      TEXT NOT NULL,
    set_at      TIMESTAMP NOT NULL,
    UNIQUE (tenant, environment, kind, name)
);
INSERT INTO "named_secrets" VALUES('t6cpxoceckd4','acme','production','secret','greeting','admin','2027-01-04 12:14:42.226561+00:00');
CREATE TABLE nodes (
    name TEXT PRIMARY KEY
);
INSERT INTO "nodes" VALUES('local');
CREATE TABLE ports (
    node        TEXT NOT NULL REFERENCES nodes (name),
    protocol    TEXT NOT NULL,
    number      INTEGER NOT NULL,
    address     TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    PRIMARY KEY (node, protocol, number, address)
);
CREATE TABLE quotas (
    tenant         TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    environment    TEXT NOT NULL,
    cpu            BIGINT,
    memory         BIGINT,
    disk           BIGINT,
    stacks         BIGINT,
    default_memory BIGINT,
    over_disk      BOOLEAN NOT NULL,
    PRIMARY KEY (tenant, environment)
);
INSERT INTO "quotas" VALUES('acme','',NULL,NULL,NULL,7,NULL,0);
CREATE TABLE repos (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    kind        TEXT NOT NULL,
    source      TEXT NOT NULL,
    priority    INTEGER NOT NULL,
    created_by  TEXT NOT NULL,
    PRIMARY KEY (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "repos" VALUES('system','system','builtin','builtin','',1000,'shc');
CREATE TABLE reservations (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node        TEXT NOT NULL REFERENCES nodes (name),
    cpu         BIGINT NOT NULL,
    memory      BIGINT NOT NULL, charged_memory BIGINT, cpu_limit BIGINT NOT NULL DEFAULT 0, memory_capped BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (stack_id, node)
);
INSERT INTO "reservations" VALUES('default','production','dccjdapqjdnc','local',10,33554432,536870912,9223372036854775807,0);
CREATE TABLE revisions (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    bundle      TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    sealed      BYTEA NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    PRIMARY KEY (stack_id, number),
    FOREIGN KEY (tenant, environment, bundle) REFERENCES bundles (tenant, environment, digest)
);
INSERT INTO "revisions" VALUES('default','production','dccjdapqjdnc',1,'sha256:ffda6fd54dd204f9d96d4f39719110e6b45e90b8b0ff05e0b5d1f50e4f800e57','d22be9fb73ac95db44c39479e86f1e70',X'0197E727349FFA69BA2AEFFBF2FE5631A89E30DDB5DEA97CCD8F6E9F957B41BEA3DEA5457108EAE6892EA145774BE9619D871C095BC06491FF2C017A68A6AFABA80D012921E89F66FEBA7EC9D5169405470E3D91D70D6CDCBC46A82400D1A6E5C12681357CDF453F47FCDFF09F1F3E8935CB39686C376243A5B2EFAECD8927814A1938439390567BBE7A2DDDCC82DA0563BFFFBBBD36EA5D24E11FC685AB723DB1F293D591E0C3183F0F47476C1BF6C25B2716E6F6DDF1F739A56066AF7B89AB104036FC0998A8B0B660F5F695521D3FB70189DF3CB221ED37052FE95AF8F624C0C1F0B9BCC0567AA6026BD461A3E1112CF4D3E5CE07EF8711B90E32E62CAE365B7F36AFC22CF8E78AC9D3050AA111F03C249D53346C66C32D28886E57E79BDBFA7CDA096ED4BCBCE437DDDD084334F855F887906E7982E494D4672672CC44958D13FF972D3F06C4939615378A51B91CFBAF23F4F23CA073E4FFE7527144B304BCBC2ADC7581E01500DC068BCBEA4F55F5D2F68E2088F3D8528F14115C931E07FBAAE196E799B028A1EAB53292FC82F523BBF4FEEEAB7B8D1CCDE04384F220F3486BD4CEF40B48313078E827B7BC9FE931586E7A59BC82EAF8EB822AF2AFAB8B33F03A540336C143E41CAEE5E074EFDD97E3B62EEC3C1CDA26A34BF93B38685CDD896B988350EBE9C9291DCD44630FFD9E7274DEA928E89C0E78B1CA284E47CD0CFE8FE161D5E1322E195AE56C1AB37969A654B87EC9C000830C4697E59715928B0CD147F06364ADF4CA4B74ECA1753C9926E4572E219C106C9422EE8D61E17038FC89077EB6A0B1C3A9655DBE4EC447BF68C09986CBA9CFE51583E024F9D7CC2D83A7E5F24FF75D840C47FAA0930A4851F3D33A9AA9ABE1EEC10107DD3F5BBA559DBAADB0C7E64EF39047067D006A60C8B18A5F1300E29771055F345E1F9B3994C1CBE28E8EE3DE2C5E2624E37A639AF862A0E75CEDA7BD87232EB54A50850ADCE44132165E0022D99B66F8F29B5D343659F871CF2322FB472C23D9DC5C028197D6F57BE141154D7CD944A96DE9DE06B6DFAB8FB185CF0FE8CFC3B91C449D13BFA7C8B4DCD5287129D782AF8F06255515779D5C07E855C8997429F75AAA6797B7F0CA31456B50252719A2DDDC1E3C493DA99E3284D7CD599335C8348889B0110823B82C2C5862048E1DDB921481129182ADEC3CBC2B1BBF91329A07915F166006D368D8ACD5B6EE02F0EF8F9D2B5C63C79CBC78D93DABE49DEFB7DEBCF1F635610DB5CA2EA938A82FA80967ACB5118D915F36BA074C93DE29C30C044F29997649A495B9D99044E4273B1F39CA6E7ACE6F085D7D1C45086F250CE9F615EAEE8A08B0ED4C37D6D12A4D1458ECFE9E471C5C0D678FB75212355EA8F073CDAC7D13BA9741FE69704B97DF5E8BEB7573C4DA278A8748D73D1A730966941A4D57D050FCA9A86B19588AB999AF34F556','admin','2027-01-04 12:14:41.75155+00:00');
CREATE TABLE seal_checks (
    fingerprint TEXT PRIMARY KEY
);
INSERT INTO "seal_checks" VALUES('bf9fc40a472ac744bd9caac648021d24');
CREATE TABLE secrets (
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    ciphertext BYTEA NOT NULL,
    PRIMARY KEY (namespace, name)
);
INSERT INTO "secrets" VALUES('system','seal',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E20583235353139204C4C6364684477705031756875544C65502B4B6D52656F47794A734542554F52744B5930386754427479630A444C67687032313763414F756275754542355642637A303854544A4D395A34717A7767515A5568734C31550A2D2D2D206C4D493555447033484F56734B396635544A6F564156376642324D58387A6562546C5A65375A37344C5A670A941570CF64C7609A3067951FBD7A6166C8B5CFD400D5449F8DEB451E3FF8066199E708201418CA83C869BBF5970C8BDF75577193BFD7ABFD7AB2EF226058E416871F658031661615997F607FC1291A081BB29932878015EA487812C7C75C23');
INSERT INTO "secrets" VALUES('data/xr2qe3edff4k','oztsbswyaynz',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E20583235353139204C67766C556D5A72517954536E6969634B59727864716E6C415464435337564B33365973436E4D454130490A4A4767394739593275714367786C7641355948596C52584A6C6A2B3336456336756A77704A6B34626759510A2D2D2D20426C36644D35633368756E31387869345156455263736631766D3576537A39764C5572586D6B7A3662544D0A97081B00340FCD5E7749FA6B1AEB39384D8F6C33CFBE3DF2BF8062ADF91E11BC47339C898C11CE6611D51C99326506E684527B5ED5EFB2E7236F7A9CE3684591FE0AED92BCED');
INSERT INTO "secrets" VALUES('named','t6cpxoceckd4',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E20583235353139203659376E6A546658314A42534950594B6E6438363164463961626A576250376869777A5577434C2F7151510A776A4C36724C31594C4D446755307557715257374F624D4132384131567A3776735635527A6C2B74454F300A2D2D2D20644A505130416D69562F6B4E5641735361776E6E4635374959654134417A61787369784D385855556867550AE62C7D2F009EB7B01D81980964F0A4F1D524620AF21A5470926EBEB37BA3B8A9A04894BFBDD9A1F7D2CCD0B31E0FF06CF2BFEC8BA65EA261981AE0BCA9BB244152113CECE190F8');
CREATE TABLE stacks (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    status      TEXT NOT NULL,
    revision    INTEGER NOT NULL,
    app         TEXT NOT NULL,
    version     TEXT NOT NULL,
    runtime     TEXT NOT NULL,
    summary     TEXT NOT NULL,
    past_hooks  BOOLEAN NOT NULL,
    node        TEXT NOT NULL REFERENCES nodes (name),
    data_id     TEXT NOT NULL UNIQUE REFERENCES data_records (id),
    deployment  TEXT NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "stacks" VALUES('dccjdapqjdnc','default','production','hello','running',1,'hello','1.0.0','compose','{"services":[{"name":"web","image":"shc.invalid/self","replicas":1}],"routes":["hello.example.com","hello.localhost"],"ports":[]}',0,'local','mzxztuvud2fe','c65vyfpiti4y','admin','2027-01-04 12:14:41.751274+00:00');
CREATE TABLE step_logs (
    deployment TEXT NOT NULL REFERENCES deployments (id) ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    text       BYTEA NOT NULL,
    dropped    BIGINT NOT NULL,
    PRIMARY KEY (deployment, number)
);
CREATE TABLE steps (
    deployment TEXT NOT NULL REFERENCES deployments (id) ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    parent     INTEGER NOT NULL,
    node       TEXT NOT NULL,
    state      TEXT NOT NULL,
    PRIMARY KEY (deployment, number)
);
INSERT INTO "steps" VALUES('oztsbswyaynz',0,0,'{"kind":"sequence","label":"install kept"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.112376Z","finished_at":"2027-01-04T12:14:41.502828Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.112377Z","finished_at":"2027-01-04T12:14:41.114031Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-04T12:14:41.11239Z","finished_at":"2027-01-04T12:14:41.112392Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',3,1,'{"kind":"secrets.store","label":"store secrets"}','{"status":"succeeded","order":2,"started_at":"2027-01-04T12:14:41.112393Z","finished_at":"2027-01-04T12:14:41.113484Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',4,1,'{"kind":"directory.create","label":"write vars.yaml"}','{"status":"succeeded","order":3,"started_at":"2027-01-04T12:14:41.113493Z","finished_at":"2027-01-04T12:14:41.114017Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',5,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered"}','{"status":"succeeded","order":4,"started_at":"2027-01-04T12:14:41.114031Z","finished_at":"2027-01-04T12:14:41.114562Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',6,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.114567Z","finished_at":"2027-01-04T12:14:41.502827Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',7,6,'{"kind":"graph","label":"prepare"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.114567Z","finished_at":"2027-01-04T12:14:41.263295Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',8,7,'{"kind":"image.get","label":"get image shc-test/app:1","options":{"image":0},"key":"images"}','{"status":"succeeded","order":6,"started_at":"2027-01-04T12:14:41.114639Z","finished_at":"2027-01-04T12:14:41.115839Z","output":{"id":"sha256:680692fa089ccc7c9661f884a8dd0cb9949f27cc52f520d8eb2014db9ce2a634","pulled":false}}');
INSERT INTO "steps" VALUES('oztsbswyaynz',9,7,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"]}','{"status":"succeeded","order":7,"started_at":"2027-01-04T12:14:41.115841Z","finished_at":"2027-01-04T12:14:41.121384Z","parts":[{"name":"./conf","result":"created"}]}');
INSERT INTO "steps" VALUES('oztsbswyaynz',10,7,'{"kind":"volume.write","label":"write files","key":"files","needs":["volumes"]}','{"status":"succeeded","order":8,"started_at":"2027-01-04T12:14:41.121387Z","finished_at":"2027-01-04T12:14:41.263283Z","parts":[{"name":"./conf","result":"written"}],"saved":[{"volume":"./conf"}]}');
INSERT INTO "steps" VALUES('oztsbswyaynz',11,7,'{"kind":"network.create","label":"create network default","options":{"network":"default"}}','{"status":"succeeded","order":5,"started_at":"2027-01-04T12:14:41.114573Z","finished_at":"2027-01-04T12:14:41.181547Z","parts":[{"name":"kept-default-y37uhyzuupll","result":"created"}]}');
INSERT INTO "steps" VALUES('oztsbswyaynz',12,6,'{"kind":"graph","label":"services"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.263297Z","finished_at":"2027-01-04T12:14:41.502826Z"}');
INSERT INTO "steps" VALUES('oztsbswyaynz',13,12,'{"kind":"service.create","label":"create db","options":{"service":"db"},"key":"create db"}','{"status":"succeeded","order":9,"started_at":"2027-01-04T12:14:41.263309Z","finished_at":"2027-01-04T12:14:41.271245Z","parts":[{"name":"kept-db-1-y37uhyzuupll","result":"created"}],"output":{"yaml":"name: db\nreplicas: 1\nimage: shc-test/app:1\ncommand:\n- testapp\nenvironment:\n  password: ''********''\nnetworks:\n- network: default\n  aliases:\n  - db\nexpose:\n- port: 8080\n  protocol: tcp\nmounts:\n- target: /conf\n  volume: ./conf\n  nocopy: true\n"}}');
INSERT INTO "steps" VALUES('oztsbswyaynz',14,12,'{"kind":"service.start","label":"start db","options":{"service":"db"},"key":"start db","needs":["create db"]}','{"status":"succeeded","order":10,"started_at":"2027-01-04T12:14:41.271249Z","finished_at":"2027-01-04T12:14:41.500665Z","parts":[{"name":"kept-db-1-y37uhyzuupll","result":"started"}]}');
INSERT INTO "steps" VALUES('oztsbswyaynz',15,12,'{"kind":"service.await","label":"wait for db","options":{"service":"db"},"key":"await db","needs":["start db"]}','{"status":"succeeded","order":11,"started_at":"2027-01-04T12:14:41.500671Z","finished_at":"2027-01-04T12:14:41.502821Z","parts":[{"name":"kept-db-1-y37uhyzuupll","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',0,0,'{"kind":"sequence","label":"uninstall kept"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.505517Z","finished_at":"2027-01-04T12:14:41.746503Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',1,0,'{"kind":"stack.down","label":"mark the stack down"}','{"status":"succeeded","order":1,"started_at":"2027-01-04T12:14:41.505519Z","finished_at":"2027-01-04T12:14:41.506281Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',2,0,'{"kind":"graph","label":"stop services"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.50629Z","finished_at":"2027-01-04T12:14:41.594258Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',3,2,'{"kind":"service.stop","label":"stop db","options":{"service":"db"},"key":"db"}','{"status":"succeeded","order":2,"started_at":"2027-01-04T12:14:41.506294Z","finished_at":"2027-01-04T12:14:41.594252Z","parts":[{"name":"kept-db-1-y37uhyzuupll","result":"stopped"}]}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',4,0,'{"kind":"graph","label":"remove services"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.594259Z","finished_at":"2027-01-04T12:14:41.604816Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',5,4,'{"kind":"service.remove","label":"remove db","options":{"service":"db"}}','{"status":"succeeded","order":3,"started_at":"2027-01-04T12:14:41.594266Z","finished_at":"2027-01-04T12:14:41.604811Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',6,0,'{"kind":"sequence","label":"clear the node"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.604817Z","finished_at":"2027-01-04T12:14:41.746503Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',7,6,'{"kind":"throwaway.remove","label":"remove hook containers"}','{"status":"succeeded","order":4,"started_at":"2027-01-04T12:14:41.604818Z","finished_at":"2027-01-04T12:14:41.605536Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',8,6,'{"kind":"network.remove","label":"remove networks"}','{"status":"succeeded","order":5,"started_at":"2027-01-04T12:14:41.605539Z","finished_at":"2027-01-04T12:14:41.745059Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',9,6,'{"kind":"volume.remove","label":"remove configs and secrets","options":{"kept_too":false}}','{"status":"succeeded","order":6,"started_at":"2027-01-04T12:14:41.745067Z","finished_at":"2027-01-04T12:14:41.745807Z"}');
INSERT INTO "steps" VALUES('cyndvt6ado3g',10,6,'{"kind":"directory.remove","label":"remove the stack''s directory"}','{"status":"succeeded","order":7,"started_at":"2027-01-04T12:14:41.745808Z","finished_at":"2027-01-04T12:14:41.746493Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',0,0,'{"kind":"sequence","label":"install hello"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.752028Z","finished_at":"2027-01-04T12:14:42.174134Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.752029Z","finished_at":"2027-01-04T12:14:41.752706Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-04T12:14:41.75204Z","finished_at":"2027-01-04T12:14:41.75204Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',3,1,'{"kind":"directory.create","label":"write vars.yaml"}','{"status":"succeeded","order":3,"started_at":"2027-01-04T12:14:41.752041Z","finished_at":"2027-01-04T12:14:41.752694Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',4,0,'{"kind":"hosts.reserve","label":"reserve hello.example.com, hello.localhost","flag":"ingressAllocated","committed":true}','{"status":"succeeded","order":2,"started_at":"2027-01-04T12:14:41.752707Z","finished_at":"2027-01-04T12:14:41.752708Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',5,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered"}','{"status":"succeeded","order":4,"started_at":"2027-01-04T12:14:41.752708Z","finished_at":"2027-01-04T12:14:41.753163Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',6,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.753176Z","finished_at":"2027-01-04T12:14:42.172031Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',7,6,'{"kind":"graph","label":"prepare"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.753176Z","finished_at":"2027-01-04T12:14:41.899473Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',8,7,'{"kind":"image.get","label":"get image shc.invalid/self","options":{"image":0},"key":"images"}','{"status":"succeeded","order":5,"started_at":"2027-01-04T12:14:41.753185Z","finished_at":"2027-01-04T12:14:41.755406Z","output":{"id":"sha256:e4cc0844e6e17b7b06955ecc617f9bd94edd3a4f2aa47b0342226dc64bacfd8b","pulled":false}}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',9,7,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"]}','{"status":"succeeded","order":8,"started_at":"2027-01-04T12:14:41.755407Z","finished_at":"2027-01-04T12:14:41.757098Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',10,7,'{"kind":"network.create","label":"create network default","options":{"network":"default"}}','{"status":"succeeded","order":7,"started_at":"2027-01-04T12:14:41.75324Z","finished_at":"2027-01-04T12:14:41.813346Z","parts":[{"name":"hello-default-dccjdapqjdnc","result":"created"}]}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',11,7,'{"kind":"gateway.join","label":"connect the gateway"}','{"status":"succeeded","order":6,"started_at":"2027-01-04T12:14:41.753238Z","finished_at":"2027-01-04T12:14:41.899435Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',12,6,'{"kind":"graph","label":"services"}','{"status":"succeeded","started_at":"2027-01-04T12:14:41.899474Z","finished_at":"2027-01-04T12:14:42.17203Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',13,12,'{"kind":"service.create","label":"create web","options":{"service":"web"},"key":"create web"}','{"status":"succeeded","order":9,"started_at":"2027-01-04T12:14:41.899491Z","finished_at":"2027-01-04T12:14:41.908252Z","parts":[{"name":"hello-web-1-dccjdapqjdnc","result":"created"}],"output":{"yaml":"name: web\nreplicas: 1\nimage: shc.invalid/self\ncommand:\n- hello\nenvironment:\n  GREETING: Still here\n  STACK: hello\nuser: 65534:65534\nread_only: true\nrestart:\n  policy: unless-stopped\nnetworks:\n- network: default\n  aliases:\n  - web\nexpose:\n- port: 8080\n  protocol: tcp\n"}}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',14,12,'{"kind":"service.start","label":"start web","options":{"service":"web"},"key":"start web","needs":["create web"]}','{"status":"succeeded","order":10,"started_at":"2027-01-04T12:14:41.908256Z","finished_at":"2027-01-04T12:14:42.160415Z","parts":[{"name":"hello-web-1-dccjdapqjdnc","result":"started"}]}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',15,12,'{"kind":"service.await","label":"wait for web","options":{"service":"web"},"key":"await web","needs":["start web"]}','{"status":"succeeded","order":11,"started_at":"2027-01-04T12:14:42.160422Z","finished_at":"2027-01-04T12:14:42.172024Z","parts":[{"name":"hello-web-1-dccjdapqjdnc","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',16,0,'{"kind":"sequence","label":"finish","flag":"finalizeCompleted"}','{"status":"succeeded","started_at":"2027-01-04T12:14:42.172031Z","finished_at":"2027-01-04T12:14:42.174134Z"}');
INSERT INTO "steps" VALUES('c65vyfpiti4y',17,16,'{"kind":"routes.publish","label":"publish routes"}','{"status":"succeeded","order":12,"started_at":"2027-01-04T12:14:42.172033Z","finished_at":"2027-01-04T12:14:42.174132Z"}');
CREATE TABLE subnets (
    node        TEXT NOT NULL REFERENCES nodes (name),
    network     TEXT NOT NULL,
    prefix      TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT REFERENCES stacks (id) ON DELETE CASCADE,
    PRIMARY KEY (node, network),
    UNIQUE (node, prefix)
);
INSERT INTO "subnets" VALUES('local','shc-gateway-xamk2gkpuhvo','10.208.0.0/26','system','system',NULL);
INSERT INTO "subnets" VALUES('local','hello-default-dccjdapqjdnc','10.208.0.64/26','default','production','dccjdapqjdnc');
INSERT INTO "subnets" VALUES('local','shc_default_production_xamk2gkpuhvo','10.208.4.0/22','default','production',NULL);
CREATE TABLE tenants (
    name TEXT PRIMARY KEY
, created_at TIMESTAMP, removing BOOLEAN NOT NULL DEFAULT FALSE);
INSERT INTO "tenants" VALUES('system',NULL,0);
INSERT INTO "tenants" VALUES('default',NULL,0);
INSERT INTO "tenants" VALUES('acme','2027-01-04 12:14:42.185741+00:00',0);
CREATE TABLE users (
    id            TEXT PRIMARY KEY,
    tenant        TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    environment   TEXT NOT NULL,
    name          TEXT NOT NULL,
    role          TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    created_by    TEXT NOT NULL,
    created_at    TIMESTAMP NOT NULL,
    UNIQUE (tenant, name)
);
INSERT INTO "users" VALUES('dxs27sks363m','acme','','lead','admin','$2a$11$f2O6EScofW6Zt94yMGHyNulcW6yLQ61GhLcyruvJGqC8TF4Lejog.','admin','2027-01-04 12:14:42.329583+00:00');
CREATE TABLE volumes (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    data_id     TEXT NOT NULL REFERENCES data_records (id) ON DELETE CASCADE,
    name        TEXT NOT NULL,
    engine_name TEXT NOT NULL UNIQUE,
    deployment  TEXT NOT NULL,
    written     BYTEA,
    created_at  TIMESTAMP NOT NULL,
    PRIMARY KEY (data_id, name)
);
INSERT INTO "volumes" VALUES('default','production','xr2qe3edff4k','./conf','kept-conf-xr2qe3edff4k-d4622f6b36b1','oztsbswyaynz',X'66696C6573203138313137306630313766326630356232613366343366323839656238653865','2027-01-04 12:14:41.119646+00:00');
CREATE TABLE written_files (
    engine_name TEXT NOT NULL REFERENCES volumes (engine_name) ON DELETE CASCADE,
    reference   BYTEA NOT NULL,
    sealed      BYTEA NOT NULL,
    PRIMARY KEY (engine_name, reference)
);
INSERT INTO "written_files" VALUES('kept-conf-xr2qe3edff4k-d4622f6b36b1',X'66696C6573203138313137306630313766326630356232613366343366323839656238653865',X'01FE6554FF26CA78D72CE992788E789C065C2352E981D75C77113E820F94A21452E0B8FE5DE60BABD3B03C58EAA14DB493E0E29B8E3B168604489652B9172DF91966');
CREATE INDEX audit_events_by_scope ON audit_events (tenant, environment, created_at);
CREATE INDEX revisions_by_bundle ON revisions (tenant, environment, bundle);
CREATE INDEX hosts_by_stack ON hosts (stack_id);
CREATE INDEX ports_by_stack ON ports (stack_id);
CREATE INDEX subnets_by_stack ON subnets (stack_id);
CREATE INDEX deployments_by_scope ON deployments (tenant, environment, created_at);
CREATE INDEX deployments_by_subject ON deployments (tenant, environment, subject, created_at);
CREATE INDEX deployments_by_subject_id ON deployments (subject_id);
CREATE INDEX access_tokens_by_tenant ON access_tokens (tenant);
CREATE INDEX audit_events_by_tenant ON audit_events (tenant, created_at);
CREATE INDEX audit_events_by_time ON audit_events (created_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',3);
COMMIT;
