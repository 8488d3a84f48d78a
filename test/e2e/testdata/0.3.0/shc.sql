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
INSERT INTO "access_tokens" VALUES('bvwijfo6stcr','fdaa4b395c8bae114478ec9501eb1cdd902e6e70e8f1716012be3f6aaaf5fff5','machine','admin','operator','system','',NULL,'shc','2027-01-04 15:01:40.095964+00:00',NULL);
CREATE TABLE acme_failures (
    host     TEXT PRIMARY KEY,
    cause    TEXT NOT NULL,
    failures INTEGER NOT NULL,
    retry_at TIMESTAMP NOT NULL
);
CREATE TABLE acme_files (
    name     TEXT PRIMARY KEY,
    sealed   BYTEA NOT NULL,
    modified TIMESTAMP NOT NULL
);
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
INSERT INTO "audit_events" VALUES('p4ap47drnmfd','default','production','admin','A200106BDLADD','sha256:ce9742b7d04c96b8fa6e69449efc201f9fc4a7eed6639ecd7a8e8976301fd576','','2027-01-04 15:01:40.92081+00:00','');
INSERT INTO "audit_events" VALUES('ggswaib72svr','default','production','admin','A200100STKINS','kept','ggswaib72svr','2027-01-04 15:01:41.424446+00:00','');
INSERT INTO "audit_events" VALUES('jf763yjtyvpx','default','production','admin','A200101STKUNI','kept','jf763yjtyvpx','2027-01-04 15:01:41.693337+00:00','');
INSERT INTO "audit_events" VALUES('i4c34xrlgeqc','default','production','admin','A200100STKINS','hello','i4c34xrlgeqc','2027-01-04 15:01:42.234561+00:00','');
INSERT INTO "audit_events" VALUES('4dk76aqz7hya','acme','','admin','A200130TENADD','acme','','2027-01-04 15:01:42.249687+00:00','');
INSERT INTO "audit_events" VALUES('sfmb4q6vy6sx','acme','','admin','A200132TENALW','acme','','2027-01-04 15:01:42.263661+00:00','acme.example.com');
INSERT INTO "audit_events" VALUES('3msq4bhoppre','acme','','admin','A200140QUOSET','acme','','2027-01-04 15:01:42.277543+00:00','stacks 7');
INSERT INTO "audit_events" VALUES('lfmkdkagysba','acme','production','admin','A200160SECSET','greeting','','2027-01-04 15:01:42.296223+00:00','');
INSERT INTO "audit_events" VALUES('fmm7zforuo7m','acme','','admin','A200150USRADD','lead@acme','','2027-01-04 15:01:42.418615+00:00','admin');
INSERT INTO "audit_events" VALUES('nguv2az3ihkn','default','production','admin','A200170CRTSET','ours','','2027-01-04 15:01:42.434767+00:00','');
INSERT INTO "audit_events" VALUES('bcvafiu77pdv','system','','admin','A200180DNSSET','example.org','','2027-01-04 15:01:42.450989+00:00','');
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
INSERT INTO "bundles" VALUES('default','production','sha256:ce9742b7d04c96b8fa6e69449efc201f9fc4a7eed6639ecd7a8e8976301fd576',X'011312C8F62791405A88B18AE20EDC18AEF80CB57E16EEE9E3AF8559279398013ABCF5C67F71363072A2FB60AD15014B257DA36EFC419FFD83CAD7FF8E0CB14C056B0092D8A354648789258D91A90697BADC305BC40237FC0CDF455B265B43EEDBBDD843D5523EF64BAAAC75D6D6D358F11F1D40D796AAE7D43E7DE774CC325A46D0AE7C91E147DAD7F65F29C69D1F43BD3364EB9B93044B8352ED910291747D907287BBB1FEF20045BB9196DE796638DDAAA5C5F0CE976F8F623EB268D70245D91DD31CA68DA38D52DE5D760C66B1BF6AFE6D291F71D2254DDB987ACE446C4701480B28F356F23FAAC842004B437BCC1BA7F4478CD0831668531BF1984721EBF8C285C0DD6129BF0F51927DC7AD5924A80160C4D988B091DA3E80B7233A329FC2B0F3DFEE8C7E2BE6F9CA0C800C4C6639774D15EA5B4717B7AB3965A425441289896594A94637FD71091D3D055BB236381541732A5254E9FD639C0A80F13C79A8A610EBCE','admin','2027-01-04 15:01:40.92593+00:00');
INSERT INTO "bundles" VALUES('default','production','sha256:ffda6fd54dd204f9d96d4f39719110e6b45e90b8b0ff05e0b5d1f50e4f800e57',X'01C6B9A0279DC576308A7D284F7361D4C25271E0BC6E8474E1B05B057DADE5E2BDB91FBA556ECFAA98C3D16E3FA5B7487247876929BF5E1BBCCB5838E1754475CE1B13A92D195BD4C7158E40417DD255FABBCB9C8B012783FFBAF3983D98DED78E985DE9609E63B4C0BC3D0B9E84BA07481C696A7BAC1DB1658A4644F1C3D14B1EDAFA0441A0B15CCEC68B16FC235A434A454A8F786CA46EDC756D7F5F3E30DA4C7C9A5C286296F9667F7AF76C33C3B144BF5F0D9BD9C3F3717F935E365AB3777468B5EADE797172617D0AB72B6AAB0ED8FE0BDE992DEEADE517B8A1FC5DB260E966294758A4DD8ED4E7D0A95D8D46D9F076FE57E5652D77993788E46AA9C36857A07FF3FEC6B566BD54613B2A4E808849210822EBF135D58CCBCCB81A3E7BF04F6F9C4D233361CAEBE57C884557C152BD5B842C27D5054412DC1D3694F7A858188B88E700A7A26F62EA5864EA157110892707DB42DD0FB6C0365B1B40027B5E0ED83A681D5B41018429DDF97E2B6B5CEE7A970133AE90C5639C5F2D2A2FCADBD63B2D90ED95444F2A3C6DFDEEE909A4B97DDE785EF0AFE566389ADC26855DD2268E1A45DA239DF9B914533B7D118E975C524CBAF089BAA6801775801E2A0735B24B0720DD13CEDFF8F2017A268071','admin','2027-01-04 15:01:41.717702+00:00');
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
INSERT INTO "data_records" VALUES('eweduntoedgv','default','production','kept','store','local','local',0,'ggswaib72svr',0,'admin','2027-01-04 15:01:40.927092+00:00',7,NULL);
INSERT INTO "data_records" VALUES('x7ezmpwfitev','default','production','hello','hello','local','local',0,'',0,'admin','2027-01-04 15:01:41.718947+00:00',0,NULL);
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
, facts TEXT NOT NULL DEFAULT '', idempotency_key TEXT, fingerprint TEXT NOT NULL DEFAULT '');
INSERT INTO "deployments" VALUES('ggswaib72svr','default','production','admin','install','kept','jgabwo5ptq3w',1,NULL,'succeeded','none',0,NULL,16,1.0,'2027-01-04 15:01:40.92648+00:00','2027-01-04 15:01:41.423185+00:00','[{"service":"db","image":"shc-test/app:1","digest":"sha256:670644c12c5931d1f1dc5b7edf548426deb0b4bb3c8192d8043c5d823737ced8"}]',NULL,'');
INSERT INTO "deployments" VALUES('jf763yjtyvpx','default','production','admin','uninstall','kept','jgabwo5ptq3w',1,NULL,'succeeded','none',0,NULL,11,1.0,'2027-01-04 15:01:41.427302+00:00','2027-01-04 15:01:41.69299+00:00','',NULL,'');
INSERT INTO "deployments" VALUES('i4c34xrlgeqc','default','production','admin','install','hello','haxiop3a777c',1,NULL,'succeeded','none',0,NULL,18,1.0,'2027-01-04 15:01:41.718329+00:00','2027-01-04 15:01:42.234155+00:00','[{"service":"web","image":"shc.invalid/self"}]',NULL,'');
CREATE TABLE dns_records (
    host        TEXT NOT NULL,
    type        TEXT NOT NULL,
    value       TEXT NOT NULL,
    zone        TEXT NOT NULL REFERENCES dns_zones (name) ON DELETE CASCADE,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    PRIMARY KEY (host, type, value)
);
CREATE TABLE dns_zones (
    name       TEXT PRIMARY KEY,
    settings   TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
);
INSERT INTO "dns_zones" VALUES('example.org','{"provider":"rfc2136","targets":["192.0.2.7"],"server":"198.51.100.53:53","key_name":"shc","algorithm":"hmac-sha256"}','admin','2027-01-04 15:01:42.448859+00:00');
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
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-04 15:01:40');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-04 15:01:40');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2027-01-04 15:01:40');
INSERT INTO "goose_db_version" VALUES(4,3,1,'2027-01-04 15:01:40');
CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node        TEXT NOT NULL REFERENCES nodes (name),
    routes      TEXT NOT NULL
, revision INTEGER NOT NULL DEFAULT 1);
INSERT INTO "hosts" VALUES('hello.example.com','default','production','haxiop3a777c','local','[{"host":"hello.example.com","endpoints":["10.208.4.2:8080"],"health":"/"}]',1);
INSERT INTO "hosts" VALUES('hello.localhost','default','production','haxiop3a777c','local','[{"host":"hello.localhost","endpoints":["10.208.4.2:8080"],"health":"/"}]',1);
CREATE TABLE installation (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL
);
INSERT INTO "installation" VALUES(1,'woaqzl37ipxk');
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
INSERT INTO "named_secrets" VALUES('f3ac4ivl6ury','acme','production','secret','greeting','admin','2027-01-04 15:01:42.294776+00:00');
INSERT INTO "named_secrets" VALUES('njbhrtvqrtn7','system','system','key of the zone','example.org','admin','2027-01-04 15:01:42.44956+00:00');
CREATE TABLE nodes (
    name TEXT PRIMARY KEY
);
INSERT INTO "nodes" VALUES('local');
CREATE TABLE places (
    node        TEXT NOT NULL REFERENCES nodes (name),
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    place       INTEGER NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    service     TEXT NOT NULL,
    generation  INTEGER NOT NULL,
    replica     INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    PRIMARY KEY (node, tenant, environment, place),
    UNIQUE (stack_id, service, generation, replica)
);
INSERT INTO "places" VALUES('local','default','production',2,'haxiop3a777c','web',0,1,1);
CREATE TABLE ports (
    node        TEXT NOT NULL REFERENCES nodes (name),
    protocol    TEXT NOT NULL,
    number      INTEGER NOT NULL,
    address     TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE, revision INTEGER NOT NULL DEFAULT 1,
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
INSERT INTO "reservations" VALUES('default','production','haxiop3a777c','local',10,33554432,536870912,9223372036854775807,0);
CREATE TABLE revisions (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    bundle      TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    sealed      BYTEA NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL, good BOOLEAN NOT NULL DEFAULT FALSE, version TEXT NOT NULL DEFAULT '', summary TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (stack_id, number),
    FOREIGN KEY (tenant, environment, bundle) REFERENCES bundles (tenant, environment, digest)
);
INSERT INTO "revisions" VALUES('default','production','haxiop3a777c',1,'sha256:ffda6fd54dd204f9d96d4f39719110e6b45e90b8b0ff05e0b5d1f50e4f800e57','3c219882920503a45c1260e5a74f7cd7',X'01EB1460D129AD0022862AFD6538DBE47EA43096777AACAC5D971718E90ABC52D8C0E939CBEA1BA520951F6C3015CD49DE0616C20B64577C571646534FF7D1FCA971DA65C39B892A5449F09D9BC9E28871F6730C393A40001F34C6C34B2D389BDD3FE2815EAD6CFE341DA9FB7213FD5BBF4A89085B01817AA2F88DA7152F5437B8259FECC3CDD32E1BAACF233635FD43674133851AFF19BE12B7177CFF6941C287D069FA83F8A9B0A779AC26DCF0957D558FF02F0FB29EBA1C73FACDC1F56C3D07160CEE4FAD9669A18B08154C90A16222B50FC25BEB0DF4611D15257482B9A603477010A2195435583CEEB3D5E5807921658BBE5EC461912D227A17E364AA212273C9E3F1D39CB4BF03339CC20A95DBDB608855C65B3B8F197F0A5D4E040669D358FD3613B8EDF33FECDF862F44018189885C48D13B45836BB2F2CA905C64B4E5C812B8C91266EB9ED0FBCFD1A62E308BB8D239474D60B4AE659E698173C18F4DDB6D7704A7C334A1BE3DD9705D2D463BEE59AE7CBAA130784FFB0ED1CCAD079E5535DCA92DBDAACBE813CB8627140551DC703BC314A79FB0F6CDF98BA763DBE0A1F69F4BCCAD1DB4FF57E161876FA22858808A18FDA91C67B200B41625B8B772E930BEC8D2FA0D9B548FB143F9ECF098B54DC3E1D9D23C1DF953EE924CFF3C224FD2F276C3520998BAFCF6BDA9FF1C223AA243FACBFA630A23367AB1137451C79D7F6945194E47E165FE0C622E7597EF30082855729DD21693FF7EDA5C1D53BE1FC9C20B8AC4B06DDC1B9BA4CD3894A888B5CCF9BABB530AC494E3BD2108F6A9FDF57605876C5305A3B1A9BEE42EE96868E92CE7455E20852DB8C3B5254A749992C7A8EE547039CA8EBB2895602171EDAFE2C386F6083D12CA9B34D5219347D6578A5B6621C4FA22C9EC4C753F239297ABDF6BF61459C5577DBF7061598C86C9B37FF2C9D6B7CFA36F213DA0AFE913671D2B18DB1AC1ACE54971D8937EE07D0FF3890D7439175536604AF3FFDE1C7F8D3BFBD6D6511C5BA56EB0A943ED1645A99B67200D1138D4D9B30EB195FA39521465D9C6DA78FB44F7355FCFCD08CB3604AD287ED70308AFE966AE6C64319EBC903A8F0A1A04F48098B6DDAF80C2C1224F843548993D91EC8ED112A8137E22852795E42DFD1027C6FCB06AAF9A07B9A81C66D3B19804D2C135229E2A62576A627E64CCCFA2EB3D9146BCB6953BD554959809C844A57C3BADEF2BBCEF714A6CC44D29B4908CAEF0B39B9FCF245EB378D90FF2914BBF3605A233DACD0FB8B5A081285CB80A6590F022132192479C051F07E62A5D5EA423C3731AC6C763F7B807007814449E3C676C5A777094D03273CE2B9D91BD37C5785B1DB30A1BD4F8285A0D18F5F4A7D7770F7F189A3B7F8A94EA5384ED3D3D6CB377542D74AA478768F78139DB7F0053C7054358BCE83144C6D052A9C26135EB3A24A7CF08E5CC2CC6C92B301F6AB6CA4E8106863969F50C60F045AD416D5CE40AA15BCCF7512563D3436949AF67C24606A33620408C740E1F172FA526257A026C249988442322A0B0DECA6F1FC96ABB72BCD9A8D0BF52E8D3ECC7E6A8442F5426EADE','admin','2027-01-04 15:01:41.719402+00:00',1,'1.0.0','{"services":[{"name":"web","image":"shc.invalid/self","replicas":1}],"routes":["hello.example.com","hello.localhost"],"ports":[]}');
CREATE TABLE seal_checks (
    fingerprint TEXT PRIMARY KEY
);
INSERT INTO "seal_checks" VALUES('e98e3c51d82c65233cf5c9d72d229a10');
CREATE TABLE secrets (
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    ciphertext BYTEA NOT NULL,
    PRIMARY KEY (namespace, name)
);
INSERT INTO "secrets" VALUES('system','seal',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E2058323535313920586638666B3876526878495A7A474B565A50634D57792F686B41734F755333566965492B474251695377450A7162696F4F36363254746A6D712B345A662B36417A6265374C59356E416A4A31717752797476586A3644770A2D2D2D204A574338775956736B5742376C383153462F6A4543356733725A4634562F3639434F756B35556733754D670AEB081AC0C1B3FDF3CA3B6A8F698689C1D4AB69A62D22D9CC026379AEB89EE8A80DD26371FC5BFBABAAA4E1CCD5920892D20B323F42240E2E98901860DFD9BAF7625D5E9B064445C554BFEDBA984999013B2E71DE3DDE23044619E6F61CEAB1');
INSERT INTO "secrets" VALUES('data/eweduntoedgv','ggswaib72svr',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E20583235353139204D746D41426C52542F2B4F676672534C655573376B397A4D6B65687653587A76476559445343443673774D0A68414D4B34714B65303465725953475A526C6A6C4D44763668464C707A3261553578626959686B344274490A2D2D2D207146534D4669517A694F586E2F636952436E38617133466839666E2F72794853436E31434A6A514F4C52340AE537D9BB23CA5B670E8B7C6F91F10ADDB8C84D9EBEFA94D9A8971C5DC4110593DB9A6E078719B9B758584351078734FB071A49CA0BD8907A48B611E0E91A64B9D26924F27059');
INSERT INTO "secrets" VALUES('named','f3ac4ivl6ury',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E205832353531392075644E453135436D65715462514B616D4E643738764D36632F30377076504E5638362B2B334E50737247730A6A426C7148755A424B73666D7039552B43765234784F644C3650546A6873493853746877776575362F6F630A2D2D2D2074426A696B364B4B61766143665069414C587655414D335A68315363506434474D744F487A544348352F450A28094818027C1B4C4609DCE51F8A54260BC3672B1053EC80115CBCF520C74211E2FC1B130F28882DC7A072CFF56F518623836A1F8CE586A8519DD9CC61B9F843552C329544A55A');
INSERT INTO "secrets" VALUES('named','njbhrtvqrtn7',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E20583235353139204F6C754742643456327834654F356C392F376F7733412F6E646959756E4B324443397A6D6C666B673853730A436A453577376A456F566F73642B426C656846495766396735594666465746507174685050396B3936716B0A2D2D2D206F325A526E70444D31506B5568494A697133706651304D48347557647369462B7547644344596D4A4668410A68C71B84E4BC5512BF88A5AF1DDD8AD4DC5F1A32536CCE18EE150F71C3F20304FA0D8EA770C8C2F05AE9175EC5679F0BBDC413372BB44D00AE0BBFCD860778ADD5278580D08F0E5B48CCAC9845880FC34EE3BD71D924A933BCAAEA6D814BD11ACD04B9A9');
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
    created_at  TIMESTAMP NOT NULL, last_revision INTEGER NOT NULL DEFAULT 1,
    UNIQUE (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "stacks" VALUES('haxiop3a777c','default','production','hello','running',1,'hello','1.0.0','compose','{"services":[{"name":"web","image":"shc.invalid/self","replicas":1}],"routes":["hello.example.com","hello.localhost"],"ports":[]}',0,'local','x7ezmpwfitev','i4c34xrlgeqc','admin','2027-01-04 15:01:41.718999+00:00',1);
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
INSERT INTO "steps" VALUES('ggswaib72svr',0,0,'{"kind":"sequence","label":"install kept"}','{"status":"succeeded","started_at":"2027-01-04T15:01:40.928435Z","finished_at":"2027-01-04T15:01:41.423159Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-04T15:01:40.928437Z","finished_at":"2027-01-04T15:01:40.930498Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-04T15:01:40.928454Z","finished_at":"2027-01-04T15:01:40.928457Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',3,1,'{"kind":"secrets.store","label":"store secrets"}','{"status":"succeeded","order":2,"started_at":"2027-01-04T15:01:40.928457Z","finished_at":"2027-01-04T15:01:40.929861Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',4,1,'{"kind":"directory.create","label":"write vars.yaml"}','{"status":"succeeded","order":3,"started_at":"2027-01-04T15:01:40.929873Z","finished_at":"2027-01-04T15:01:40.930482Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',5,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered"}','{"status":"succeeded","order":4,"started_at":"2027-01-04T15:01:40.930498Z","finished_at":"2027-01-04T15:01:40.931117Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',6,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-04T15:01:40.931135Z","finished_at":"2027-01-04T15:01:41.423159Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',7,6,'{"kind":"graph","label":"prepare"}','{"status":"succeeded","started_at":"2027-01-04T15:01:40.931135Z","finished_at":"2027-01-04T15:01:41.086009Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',8,7,'{"kind":"image.get","label":"get image shc-test/app:1","options":{"image":0},"key":"images"}','{"status":"succeeded","order":5,"started_at":"2027-01-04T15:01:40.931151Z","finished_at":"2027-01-04T15:01:40.93238Z","output":{"id":"sha256:670644c12c5931d1f1dc5b7edf548426deb0b4bb3c8192d8043c5d823737ced8","pulled":false}}');
INSERT INTO "steps" VALUES('ggswaib72svr',9,7,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"]}','{"status":"succeeded","order":7,"started_at":"2027-01-04T15:01:40.932383Z","finished_at":"2027-01-04T15:01:40.936103Z","parts":[{"name":"./conf","result":"created"}]}');
INSERT INTO "steps" VALUES('ggswaib72svr',10,7,'{"kind":"volume.write","label":"write files","key":"files","needs":["volumes"]}','{"status":"succeeded","order":8,"started_at":"2027-01-04T15:01:40.93611Z","finished_at":"2027-01-04T15:01:41.085997Z","parts":[{"name":"./conf","result":"written"}],"saved":[{"volume":"./conf"}]}');
INSERT INTO "steps" VALUES('ggswaib72svr',11,7,'{"kind":"network.create","label":"create network default","options":{"network":"default"}}','{"status":"succeeded","order":6,"started_at":"2027-01-04T15:01:40.931294Z","finished_at":"2027-01-04T15:01:41.010544Z","parts":[{"name":"kept-default-jgabwo5ptq3w","result":"created"}]}');
INSERT INTO "steps" VALUES('ggswaib72svr',12,6,'{"kind":"graph","label":"services"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.086011Z","finished_at":"2027-01-04T15:01:41.423158Z"}');
INSERT INTO "steps" VALUES('ggswaib72svr',13,12,'{"kind":"service.create","label":"create db","options":{"service":"db"},"key":"create db"}','{"status":"succeeded","order":9,"started_at":"2027-01-04T15:01:41.086035Z","finished_at":"2027-01-04T15:01:41.09465Z","parts":[{"name":"kept-db-1-jgabwo5ptq3w","result":"created"}],"output":{"yaml":"name: db\nreplicas: 1\nimage: shc-test/app:1\ncommand:\n- testapp\nenvironment:\n  password: ''********''\nnetworks:\n- network: default\n  aliases:\n  - db\nexpose:\n- port: 8080\n  protocol: tcp\nmounts:\n- target: /conf\n  volume: ./conf\n  nocopy: true\n"}}');
INSERT INTO "steps" VALUES('ggswaib72svr',14,12,'{"kind":"service.start","label":"start db","options":{"service":"db"},"key":"start db","needs":["create db"]}','{"status":"succeeded","order":10,"started_at":"2027-01-04T15:01:41.094661Z","finished_at":"2027-01-04T15:01:41.420258Z","parts":[{"name":"kept-db-1-jgabwo5ptq3w","result":"started"}]}');
INSERT INTO "steps" VALUES('ggswaib72svr',15,12,'{"kind":"service.await","label":"wait for db","options":{"service":"db"},"key":"await db","needs":["start db"]}','{"status":"succeeded","order":11,"started_at":"2027-01-04T15:01:41.420266Z","finished_at":"2027-01-04T15:01:41.42315Z","parts":[{"name":"kept-db-1-jgabwo5ptq3w","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',0,0,'{"kind":"sequence","label":"uninstall kept"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.42803Z","finished_at":"2027-01-04T15:01:41.692968Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',1,0,'{"kind":"stack.down","label":"mark the stack down"}','{"status":"succeeded","order":1,"started_at":"2027-01-04T15:01:41.428032Z","finished_at":"2027-01-04T15:01:41.428935Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',2,0,'{"kind":"graph","label":"stop services"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.42895Z","finished_at":"2027-01-04T15:01:41.535413Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',3,2,'{"kind":"service.stop","label":"stop db","options":{"service":"db"},"key":"db"}','{"status":"succeeded","order":2,"started_at":"2027-01-04T15:01:41.428954Z","finished_at":"2027-01-04T15:01:41.535401Z","parts":[{"name":"kept-db-1-jgabwo5ptq3w","result":"stopped"}]}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',4,0,'{"kind":"graph","label":"remove services"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.535414Z","finished_at":"2027-01-04T15:01:41.542626Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',5,4,'{"kind":"service.remove","label":"remove db","options":{"service":"db"}}','{"status":"succeeded","order":3,"started_at":"2027-01-04T15:01:41.535425Z","finished_at":"2027-01-04T15:01:41.542616Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',6,0,'{"kind":"sequence","label":"clear the node"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.542627Z","finished_at":"2027-01-04T15:01:41.692967Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',7,6,'{"kind":"throwaway.remove","label":"remove other containers"}','{"status":"succeeded","order":4,"started_at":"2027-01-04T15:01:41.542629Z","finished_at":"2027-01-04T15:01:41.544182Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',8,6,'{"kind":"network.remove","label":"remove networks"}','{"status":"succeeded","order":5,"started_at":"2027-01-04T15:01:41.544184Z","finished_at":"2027-01-04T15:01:41.691028Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',9,6,'{"kind":"volume.remove","label":"remove configs and secrets","options":{"kept_too":false}}','{"status":"succeeded","order":6,"started_at":"2027-01-04T15:01:41.691049Z","finished_at":"2027-01-04T15:01:41.692042Z"}');
INSERT INTO "steps" VALUES('jf763yjtyvpx',10,6,'{"kind":"directory.remove","label":"remove the stack''s directory"}','{"status":"succeeded","order":7,"started_at":"2027-01-04T15:01:41.692045Z","finished_at":"2027-01-04T15:01:41.692958Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',0,0,'{"kind":"sequence","label":"install hello"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.720782Z","finished_at":"2027-01-04T15:01:42.234116Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.720788Z","finished_at":"2027-01-04T15:01:41.722354Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-04T15:01:41.720807Z","finished_at":"2027-01-04T15:01:41.720811Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',3,1,'{"kind":"directory.create","label":"write vars.yaml"}','{"status":"succeeded","order":3,"started_at":"2027-01-04T15:01:41.720812Z","finished_at":"2027-01-04T15:01:41.722332Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',4,0,'{"kind":"hosts.reserve","label":"reserve hello.example.com, hello.localhost","flag":"ingressAllocated","committed":true}','{"status":"succeeded","order":2,"started_at":"2027-01-04T15:01:41.722355Z","finished_at":"2027-01-04T15:01:41.722357Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',5,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered"}','{"status":"succeeded","order":4,"started_at":"2027-01-04T15:01:41.722357Z","finished_at":"2027-01-04T15:01:41.723342Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',6,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.723352Z","finished_at":"2027-01-04T15:01:42.231208Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',7,6,'{"kind":"graph","label":"prepare"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.723353Z","finished_at":"2027-01-04T15:01:41.892995Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',8,7,'{"kind":"image.get","label":"get image shc.invalid/self","options":{"image":0},"key":"images"}','{"status":"succeeded","order":6,"started_at":"2027-01-04T15:01:41.723366Z","finished_at":"2027-01-04T15:01:41.726488Z","output":{"id":"sha256:8f55d37dfea413881ed4f48069597cbca570c72993e873c1c448958f9ab7b652","pulled":false}}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',9,7,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"]}','{"status":"succeeded","order":8,"started_at":"2027-01-04T15:01:41.726493Z","finished_at":"2027-01-04T15:01:41.729266Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',10,7,'{"kind":"network.create","label":"create network default","options":{"network":"default"}}','{"status":"succeeded","order":7,"started_at":"2027-01-04T15:01:41.723376Z","finished_at":"2027-01-04T15:01:41.798654Z","parts":[{"name":"hello-default-haxiop3a777c","result":"created"}]}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',11,7,'{"kind":"gateway.join","label":"connect the gateway"}','{"status":"succeeded","order":5,"started_at":"2027-01-04T15:01:41.723365Z","finished_at":"2027-01-04T15:01:41.89297Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',12,6,'{"kind":"graph","label":"services"}','{"status":"succeeded","started_at":"2027-01-04T15:01:41.892997Z","finished_at":"2027-01-04T15:01:42.231207Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',13,12,'{"kind":"service.create","label":"create web","options":{"service":"web"},"key":"create web"}','{"status":"succeeded","order":9,"started_at":"2027-01-04T15:01:41.893009Z","finished_at":"2027-01-04T15:01:41.905394Z","parts":[{"name":"hello-web-1-haxiop3a777c","result":"created"}],"output":{"yaml":"name: web\nreplicas: 1\nimage: shc.invalid/self\ncommand:\n- hello\nenvironment:\n  GREETING: Still here\n  STACK: hello\nuser: 65534:65534\nread_only: true\nrestart:\n  policy: unless-stopped\nnetworks:\n- network: default\n  aliases:\n  - web\nexpose:\n- port: 8080\n  protocol: tcp\n"}}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',14,12,'{"kind":"service.start","label":"start web","options":{"service":"web"},"key":"start web","needs":["create web"]}','{"status":"succeeded","order":10,"started_at":"2027-01-04T15:01:41.905402Z","finished_at":"2027-01-04T15:01:42.217956Z","parts":[{"name":"hello-web-1-haxiop3a777c","result":"started"}]}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',15,12,'{"kind":"service.await","label":"wait for web","options":{"service":"web"},"key":"await web","needs":["start web"]}','{"status":"succeeded","order":11,"started_at":"2027-01-04T15:01:42.217967Z","finished_at":"2027-01-04T15:01:42.231202Z","parts":[{"name":"hello-web-1-haxiop3a777c","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',16,0,'{"kind":"sequence","label":"finish","flag":"finalizeCompleted"}','{"status":"succeeded","started_at":"2027-01-04T15:01:42.231209Z","finished_at":"2027-01-04T15:01:42.234115Z"}');
INSERT INTO "steps" VALUES('i4c34xrlgeqc',17,16,'{"kind":"routes.publish","label":"publish routes"}','{"status":"succeeded","order":12,"started_at":"2027-01-04T15:01:42.23121Z","finished_at":"2027-01-04T15:01:42.234114Z"}');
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
INSERT INTO "subnets" VALUES('local','shc-gateway-woaqzl37ipxk','10.208.0.0/26','system','system',NULL);
INSERT INTO "subnets" VALUES('local','hello-default-haxiop3a777c','10.208.0.128/25','default','production','haxiop3a777c');
INSERT INTO "subnets" VALUES('local','shc_default_production_woaqzl37ipxk','10.208.4.0/22','default','production',NULL);
CREATE TABLE tenants (
    name TEXT PRIMARY KEY
, created_at TIMESTAMP, removing BOOLEAN NOT NULL DEFAULT FALSE);
INSERT INTO "tenants" VALUES('system',NULL,0);
INSERT INTO "tenants" VALUES('default',NULL,0);
INSERT INTO "tenants" VALUES('acme','2027-01-04 15:01:42.249545+00:00',0);
CREATE TABLE uploaded_certificates (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    sealed      BYTEA NOT NULL,
    set_by      TEXT NOT NULL,
    set_at      TIMESTAMP NOT NULL,
    PRIMARY KEY (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name) ON DELETE CASCADE
);
INSERT INTO "uploaded_certificates" VALUES('default','production','ours',X'01B7E5A4269F4240073DD5AB278490679368C64E820DB60AECCFC140BC2765609D2A89D8D88A203A360BEF6068A57D5813440267475E8C8841EB93B85326DA3F9EA8679EBCA802C7C563E36FCA60EE91190540DF8396F755275BA20EDCBC198BFF47BC1AFF8D568105D8AE6D0D24768B435332459193E1A179701C8D02253121BADFE625FA5C6D8B5CFACB178AED464F8A5BE2A1BB7446A4D5EEE02DA3A3AD99079A52C2C3A6979EF9A3B1F25663561E03066EE037B3124D5A0637CD9602F34A1DE3486D362674C0E518F980A3DD025765B265B31621C9824BF2A00BED455CFEE06CB0A18F584A255486921C548F772DB886E6E0F24E83CED39D8299E04B2955866C9A8C00B5CD2255A1A0B615283DDD42012BD3B876BCB5FDBEF1DA82E5125E45792C9E4FE462D9047FAA9275FD936D110D45A69320B4AA6F096BFFF6868BD118C39A366840B63A052E841CF7EE9934E73921DBD5C7133C095A37100337CD571897D944AF4EFD64460BE39BA84869A5A6A7F1A9E934FAD8C02356652B57C211365B848D83E5760BC4566FE4B72B7C5F13DA38BA9D2F6690D23034492354A27EF91CA712888A2150995F6176AB5E4594F2CEA198316A89C0055EE280BE9EBE662D32EBAA91FA1806E54EB6DEE8CC85965EAE70264C0F2DCC9415C30D1892A18BE7B37A2212CD239FBD21D3E03DA9888662A2F4E716D411C64846F31236A7415D3C3906492FDACE290237AFF07F1EF601663AE415A36146C544447007831FD3AEB3EC2DA0388D2D9AA237F4B49AFB4E1F9DD070A2354E24E584F406E18D1FE51ABA4DBD39885E8DE5F981B625C08BFA8E4E2430A4FF89A2F7FF26173C1AE333CDC7E6C58A5A018C384C5EA303D6014F6E872BB2D36BEE0C5A459352F0B9E1312B5BD38DA385E72E8C987B9D4143E069FB0F58C1512A97E55B2EFC88E6E5F7D6C3C76D5E1F97242A1EFCB60D7EC2253678C857BFBA9DF8BB7BE3CD3EEC4040','admin','2027-01-04 15:01:42.434543+00:00');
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
INSERT INTO "users" VALUES('7gcfgrfzy2yg','acme','','lead','admin','$2a$11$om66fuPBvROiZIj2ooorAO55mFEyNIc2kvGIsZxHnVtEErpvNA50W','admin','2027-01-04 15:01:42.418558+00:00');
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
INSERT INTO "volumes" VALUES('default','production','eweduntoedgv','./conf','kept-conf-eweduntoedgv-d4622f6b36b1','ggswaib72svr',X'66696C6573203839663865663730653534376461343565366637386239393063363435343832','2027-01-04 15:01:40.93384+00:00');
CREATE TABLE written_files (
    engine_name TEXT NOT NULL REFERENCES volumes (engine_name) ON DELETE CASCADE,
    reference   BYTEA NOT NULL,
    sealed      BYTEA NOT NULL,
    PRIMARY KEY (engine_name, reference)
);
INSERT INTO "written_files" VALUES('kept-conf-eweduntoedgv-d4622f6b36b1',X'66696C6573203839663865663730653534376461343565366637386239393063363435343832',X'015829D1BB43C081DB5FC8972DB943C6B85768A4B9D9E35D272F3298D3CF108713B564AE5B615E75A8F21DFE0E7973C9FEE552EF6C8F40A84B9CDD8739F502408FCC');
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
CREATE UNIQUE INDEX deployments_by_key ON deployments (tenant, environment, idempotency_key);
CREATE INDEX dns_records_by_stack ON dns_records (stack_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',4);
COMMIT;
