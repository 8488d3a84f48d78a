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
INSERT INTO "access_tokens" VALUES('gndmla43ntx7','0fcc1c98dc8872128a089e12f46b372d25eebc729a88bd2a4616487208026c25','machine','admin','operator','system','',NULL,'shc','2027-01-07 20:54:13.01215+00:00',NULL);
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
INSERT INTO "audit_events" VALUES('cra4mvlxlqx5','system','','admin','A200190NODTOK','http://198.51.100.1:7420','','2027-01-07 20:54:13.823376+00:00','');
INSERT INTO "audit_events" VALUES('s4pfddtc6uk6','system','','shc','A200191NODADD','w1','','2027-01-07 20:54:13.915983+00:00','');
INSERT INTO "audit_events" VALUES('lv37sdpwuwfi','system','','admin','A200192NODSET','w1','','2027-01-07 20:54:14.670075+00:00','disk=fast');
INSERT INTO "audit_events" VALUES('uxrgsngu3ibq','default','production','admin','A200106BDLADD','sha256:c2f773a96272fa91422400d7c04b0c67ba8c2f1727a174ffafd0d356f6e7c196','','2027-01-07 20:54:14.717005+00:00','');
INSERT INTO "audit_events" VALUES('x2nno7w4stb2','default','production','admin','A200100STKINS','notes','x2nno7w4stb2','2027-01-07 20:54:17.507604+00:00','');
INSERT INTO "audit_events" VALUES('znz4mnp44ydd','default','production','admin','A200106BDLADD','sha256:a8eb10b9ede145b47eb36b928b2a5854f6152d411f0e3de3917ce322f2844521','','2027-01-07 20:54:17.514058+00:00','');
INSERT INTO "audit_events" VALUES('cunmg3fo5maa','default','production','admin','A200100STKINS','site','cunmg3fo5maa','2027-01-07 20:54:21.773733+00:00','');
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
INSERT INTO "bundles" VALUES('default','production','sha256:c2f773a96272fa91422400d7c04b0c67ba8c2f1727a174ffafd0d356f6e7c196',X'014E5697B359C425110754F8E5DBFEF84DEFC8FC7E7234FFD40588A6863B39AE5530FCE2583D1BFF4FBC8758882610E746831643B7A6ED25147FF8256C7E899EB5CA1C187B1F11D49FD3F9675318D5F1D5351BBFEF71A8EBDE684A755701B20CDA8BCD4F1FB7046FFD9E48725BE45684B315388192518A2BC20AD01779778B0556B1413C97A3FC8EE59714649FD445D74A80D3263F0A5CC063C943E159C6876F80E980D81B2A86214C26F0DC31D0E57E7EE5EB6A3DB2C366A97993EBDACDF5A1B781531741BFDA53860FE85F47ECB07A2FABC0C812351493DDC882BACF60B999E91BDCE2A7C47813EA4ED93B047B4D01B2590CD5E7808CCFB39C355744CA9D808B186BFFD4E4E071B3DFFA8ABAFD8D0C46200A2D0EA7E7C4AEA817EBF68B9283291E952829A922150DD583F5BB17BA12DAF4331A4FB2CE5502419FC42B63B03AA26B43D4D7CF81A7CD74A0C82A042BD06CC337998C13949BEBDE81CC96677AB7D7BFA681FDCC7606D88C5B87BE059B822FB4CA83A34C0881EB36FD7643D6837DCEF5F0AA86C7FC144B03CCCBBF354EB42D66AF607C8BB8A61B0A799E7F2C13D038BA852D58A7DE87FAA6830FE9E8CBCAE069AF7AF21C09777468C761C90642F9D0651FF7B1369EED010CB1F21CA079F8145A8ACE563918C36C11FA7B38437FF3A2F46CD5BB41582081B5E2CC7361E7CE678818045E50007DB591FD14459C22426D6831BF4BADF680B2ACF7F9B077A050DF0B7A80DC1955E4125C14CD59A7418FEFB5D322C29292FE26CD49FCFEA2F99C3C9C3A76','admin','2027-01-07 20:54:14.756377+00:00');
INSERT INTO "bundles" VALUES('default','production','sha256:a8eb10b9ede145b47eb36b928b2a5854f6152d411f0e3de3917ce322f2844521',X'0112912B6C321FCFDE45A1B224E6D5EED599E4A7480E135F16E644F35DBE71DC2295B85CC0975468A3E83263742AF8BB6C3BDF2CAD06DB9B02147F75AFA401CFDC4D2CD562D411F3AC9C22D3606F6901C4AEA47AB0084218087B0EDDF8E2ECB65286ECC08B164D6C859F8BE7DD3D2FA10E7805C35E4C518419E926DFC09FDA19DFBD32F2A2477645C7AD4A39A597EDDE519D55B218D1764F5F48CFE975CBFAC05969CF13357EB3128437082D21DE6EF15DD2FB062214F4F54EA89DCB62DD636918A15D3757378A5A652EADB1CBB4327AB2AC1AB7F62E12315955E98B6BDAF046BEFED90E54A16C3C72B6D42A9B34A176F309C507E46F6FA479D4D15066CE60CA0C195305D77EFDF0CDB29ADB4A871DE0199BDFE9B49CE3331E3185AC01252CE2E70818B7766F4879A78D06FBEE66F84689138D4E9C78D40637F16A381A620851F8228264B481219496C8B9B4EFE583622A9012879DE0AC27A83A0A47691999','admin','2027-01-07 20:54:17.530438+00:00');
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
    created_at  TIMESTAMP NOT NULL, measured BIGINT NOT NULL DEFAULT 0, grants TEXT, location TEXT NOT NULL DEFAULT '',
    UNIQUE (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "data_records" VALUES('zntpicziqezo','default','production','notes','notes','w1','local',0,'x2nno7w4stb2',0,'admin','2027-01-07 20:54:14.762838+00:00',0,NULL,'');
INSERT INTO "data_records" VALUES('5ajvquiblorl','default','production','site','site','local','local',0,'',0,'admin','2027-01-07 20:54:17.532873+00:00',0,NULL,'');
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
, facts TEXT NOT NULL DEFAULT '', idempotency_key TEXT, fingerprint TEXT NOT NULL DEFAULT '', task TEXT NOT NULL DEFAULT '', awaited TEXT NOT NULL DEFAULT '', awaited_since TIMESTAMP);
INSERT INTO "deployments" VALUES('x2nno7w4stb2','default','production','admin','install','notes','6tip3ptocnbp',1,NULL,'succeeded','none',0,NULL,26,1.0,'2027-01-07 20:54:14.75746+00:00','2027-01-07 20:54:17.505979+00:00','[{"service":"keeper","image":"shc-test/app:1","digest":"sha256:ba21ed53b23e11e72af76d3655041adda4ff05d4261f802502aeaf00f723ccb3"},{"service":"web","image":"shc-test/app:1","digest":"sha256:ba21ed53b23e11e72af76d3655041adda4ff05d4261f802502aeaf00f723ccb3"}]',NULL,'','','',NULL);
INSERT INTO "deployments" VALUES('cunmg3fo5maa','default','production','admin','install','site','frvoqe7oxqyd',1,NULL,'succeeded','none',0,NULL,21,1.0,'2027-01-07 20:54:17.531424+00:00','2027-01-07 20:54:21.772244+00:00','[{"service":"web","image":"shc-test/app:1","digest":"sha256:ba21ed53b23e11e72af76d3655041adda4ff05d4261f802502aeaf00f723ccb3"}]',NULL,'','','',NULL);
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
CREATE TABLE environments (
    tenant TEXT NOT NULL REFERENCES tenants (name),
    name   TEXT NOT NULL, removing BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (tenant, name)
);
INSERT INTO "environments" VALUES('system','system',0);
INSERT INTO "environments" VALUES('default','production',0);
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-07 20:54:12');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-07 20:54:12');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2027-01-07 20:54:12');
INSERT INTO "goose_db_version" VALUES(4,3,1,'2027-01-07 20:54:12');
INSERT INTO "goose_db_version" VALUES(5,4,1,'2027-01-07 20:54:12');
INSERT INTO "goose_db_version" VALUES(6,5,1,'2027-01-07 20:54:12');
CREATE TABLE "hosts" (
    name        TEXT NOT NULL,
    node        TEXT NOT NULL REFERENCES nodes (name),
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    routes      TEXT NOT NULL,
    revision    INTEGER NOT NULL,
    PRIMARY KEY (name, node)
);
INSERT INTO "hosts" VALUES('notes.localhost','w1','default','production','6tip3ptocnbp','[{"host":"notes.localhost","endpoints":["10.208.4.2:8080"]}]',1);
INSERT INTO "hosts" VALUES('site.localhost','local','default','production','frvoqe7oxqyd','[{"host":"site.localhost","endpoints":["site-web-1-4b5e57-frvoqe7oxqyd.:8080","site-web-2-4b5e57-frvoqe7oxqyd.:8080"]}]',1);
CREATE TABLE installation (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL
);
INSERT INTO "installation" VALUES(1,'m3sahgfnbhyq');
CREATE TABLE join_tokens (
    hash       TEXT PRIMARY KEY,
    expires_at TIMESTAMP NOT NULL
);
CREATE TABLE links (
    id            TEXT PRIMARY KEY,
    tenant        TEXT NOT NULL,
    environment   TEXT NOT NULL,
    consumer      TEXT NOT NULL,
    consumer_data TEXT NOT NULL REFERENCES data_records (id),
    plug          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    provider_data TEXT NOT NULL REFERENCES data_records (id) ON DELETE CASCADE,
    socket        TEXT NOT NULL,
    interface     TEXT NOT NULL,
    login         TEXT NOT NULL,
    sealed        BYTEA NOT NULL,
    connected     BOOLEAN NOT NULL, overlay BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (consumer_data, plug, provider_data, socket)
);
CREATE TABLE missed_runs (
    stack_id TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    job      TEXT NOT NULL,
    first_at TIMESTAMP NOT NULL,
    last_at  TIMESTAMP NOT NULL,
    next_at  TIMESTAMP NOT NULL,
    count    INTEGER NOT NULL,
    reason   TEXT NOT NULL,
    PRIMARY KEY (stack_id, job, first_at)
);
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
CREATE TABLE nodes (
    name TEXT PRIMARY KEY
, state TEXT NOT NULL DEFAULT 'active', agent_key TEXT NOT NULL DEFAULT '', address TEXT NOT NULL DEFAULT '', labels TEXT NOT NULL DEFAULT '{}', facts TEXT NOT NULL DEFAULT '{}', swarm_id TEXT NOT NULL DEFAULT '');
INSERT INTO "nodes" VALUES('local','active','','','{}','{"os":"linux","arch":"amd64","cpu_millis":2000,"memory":25272467456,"addresses":["198.51.100.1"],"data_dir":"/var/lib/shc","user":"0:0"}','3w9hk885wewoafah90v189lgf');
INSERT INTO "nodes" VALUES('w1','active','0de4b283f8300d4a97a1270f2f57d4440583c03db597a3802cdc556674d5271a','192.0.2.11','{"disk":"fast"}','{"os":"linux","arch":"amd64","cpu_millis":2000,"memory":25272467456,"addresses":["198.51.100.11"],"data_dir":"/var/lib/shc-agent","user":"0:0"}','hylf65xcxp6cst71f7i1h9ctb');
CREATE TABLE "places" (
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
    UNIQUE (stack_id, node, service, generation, replica)
);
INSERT INTO "places" VALUES('w1','default','production',2,'6tip3ptocnbp','web',0,1,1);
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
CREATE TABLE repo_apps (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    repo        TEXT NOT NULL,
    folder      TEXT NOT NULL,
    name        TEXT NOT NULL,
    version     TEXT NOT NULL,
    description TEXT NOT NULL,
    digest      TEXT NOT NULL,
    size        BIGINT NOT NULL,
    error       TEXT,
    sealed      BYTEA,
    PRIMARY KEY (tenant, environment, repo, folder),
    FOREIGN KEY (tenant, environment, repo) REFERENCES repos (tenant, environment, name) ON DELETE CASCADE
);
CREATE TABLE repos (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    name        TEXT NOT NULL,
    kind        TEXT NOT NULL,
    source      TEXT NOT NULL,
    priority    INTEGER NOT NULL,
    created_by  TEXT NOT NULL, sealed BYTEA, by_member BOOLEAN NOT NULL DEFAULT FALSE, ref TEXT NOT NULL DEFAULT '', subfolder TEXT NOT NULL DEFAULT '', checksum TEXT NOT NULL DEFAULT '', host_key TEXT NOT NULL DEFAULT '', revision TEXT NOT NULL DEFAULT '', apps INTEGER NOT NULL DEFAULT 0, broken INTEGER NOT NULL DEFAULT 0, failure TEXT NOT NULL DEFAULT '', sync_every BIGINT NOT NULL DEFAULT 0, synced_at TIMESTAMP, due_at TIMESTAMP,
    PRIMARY KEY (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "repos" VALUES('system','system','builtin','builtin','',1000,'shc',NULL,0,'','','','','',0,0,'',0,NULL,NULL);
CREATE TABLE reservations (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node        TEXT NOT NULL REFERENCES nodes (name),
    cpu         BIGINT NOT NULL,
    memory      BIGINT NOT NULL, charged_memory BIGINT, cpu_limit BIGINT NOT NULL DEFAULT 0, memory_capped BOOLEAN NOT NULL DEFAULT FALSE, on_swarm BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (stack_id, node)
);
INSERT INTO "reservations" VALUES('default','production','6tip3ptocnbp','w1',20,67108864,1073741824,9223372036854775807,0,0);
INSERT INTO "reservations" VALUES('default','production','frvoqe7oxqyd','local',20,67108864,1073741824,9223372036854775807,0,1);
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
INSERT INTO "revisions" VALUES('default','production','6tip3ptocnbp',1,'sha256:c2f773a96272fa91422400d7c04b0c67ba8c2f1727a174ffafd0d356f6e7c196','190b647ec1f65b37e201781df9ace0a3',X'019A08363E65761D6EB4BF896847F4FA0431BB549B1617A2EC775025839AB2A4C501FB33071A6B77CD3253418D21CFA79D459463B86BCA69135DB60294EA4A3B7E0460DF2FD6BE5D7EAA66191048258B2F91844863CAE8A12D76A7612156A4F590EF6B195DBC0DAD5535CB30CA68877BF3B22878AFF8F82106F7DC8F531739F53EA00A5ADC6CC72494A21A95D1CE8A116A95D2C37101B8248BB7F9813212AB8B8ADB93A014D75D434DD789731B48580D1EFBDB5F791C67E78F785F10C7E60E26285721DE53A7CF9C409EC06DAC45C2AE2A75E51D09861D616E621A1CE723F815C19F6571EA6183363B4A69C989B0F49816AD9A88E4AD1A16D6792FE8F064FCC456DD28FBB73D2AE06E6B7D056E5235659B688C987C47166E6A476B9A41A0C5B71584D4BE4BC90613036D67D403A278B4050E5A7BD4390A5A59DDA733A65AA3E545E888F4E5C11412BE5AE8AAE43AE583A412F002E3BCDA8DE5FF1DBB9DBF581963721356D28C14454E8DFFF092FF02DBA48D68D85B5C1357AC8E79F3B17196F4D81B509DE56469F9F58554C3B81E0660E9F95DE7314843930019CF52F7F3F66BA35D0707F7B4FF91B2EF6E041DD6EA1118B0F8D34C7C99A8AB4D63D7924870AC065E5DBE75DA9F03735F5D1524A8D5D40B898D9DDDB298B5416E55CEA1885C57686385A33AB9618264D43EF2093605BDC9D6986CBE9FBEC803C59C8ABC0660C666BD1239837D2ED2375729462DE59BAB47C423F8EB4FC404534723DD14BE890BBE5B9BA71F3F2D0E783991A30019E77F84A902566B40E974A5565F5A30BDE786C2DC6E7AB67F65546E4A995E5881E1075B311650FD28EACECE6F2548E904AC472CDBEAECE708B02EE3FCFCE31E7F9260CA01F9BEFC76FE263691980E4E52751F8B09AD7E8AB9EC819220E96516F708A888FA63DB4940FF34C3E01DA87FB339E1B20B3736F00BA4B127AC75FB37E36261EF4898BF2B627E6CCB04F4A62674BD75D6A78E76E23936F127FFBB34CC8F7784391276EF9265A783F324B6531C894C26AF2A82B6306B5DA7EECBC77002ED7CEF7C50800121389744CE9D2273DCA7A4EDF062F3E00608061D2B27D854AD147861CF720B91A8BC122EA9E6D1A5190AE79FA6D72D0FFCAFC8FEDD5D75BCA1A91355AB91E5960871BC18CD84E53855B3B9128D4E328BAB38DE4BBF526C9F812E8B9860537A66476F00F735648C2365D2D28DF722D04D443C222C0031E694BDDF03A9E0852FCECB203DC33EC0E78D289132DD4899BEA25EAF42883849B8C1192F0D34CAFEEC061E7461DCE89842076BB91B62D9695CF1DAE5318F6C35CF14416B0361D86BA4E70F2A07FB061D536505501AF951868320AB742D15FD75E2CE73C3CC31D7FED1F6D6180B9C0D1FAF1BF17BB35B1313EE8852F8D6E62E14D3853BB59018772BC8565ECC4D593294470E6FEA41F17028EB04C9ED46F56D433FBDE8C5F3B3171C9A3010FA7D7AB19AE29B3EEEDCD537095D4D6AE0D5AEA4E30B21E19B212EFF5D37040229760424D7022F3E2B0C7B530BEFE5A4A6210918F32387E940C1391427EE898CEB9767AC4D8B74A580947E939FA5D2433E2661B683089BE0E52A92B96AFE09A043E075173C70DA9E0D8440E6C659A4491016F9D54609FD12BFD2266DF5966D6A43178D287E6E6BBBE36B921F59E58F0EEC24F72A3F4C9858B91CDC202648502E76DE46724228F764F5BE753F01C7BE0BFE61FE2A7AE13FCF42182FDEF39E5C9DC97595DC31550308B4B0306D8A8D151A29832F150315CF5BB73AA2A45D00082E7F046971F0386A31AD3E2424F884AB35D0B4C59A029460B9A9C5D3AC492B71AE0B63CE9F17F037CB4FE1E4EFD3D4E70AFD3B411447451C786B481603D733C13D31D404F9D5FC5750F1ECC762FBFE6BF19AAFA893A192CDB4650BA658D828CF7F621CF1AED49CD67C17C0173F6AC04023559A2C0F7F6EB86E7DA1E3A918BBA8B705CE41166CB297C9627689A63740FFE1B674F760495A25CA834DBE68179C414482074D65F93955FF1EB99B489B5468C8CC99EEB64D70CBDB15C12142CBFEDD3AD4E68BC36F47A0218618E209B8E7FFDD108EC460BD3144DDFBACBA7065D21A2763780C90BA33875B2528C1D6A2F19B666A5BA94C06CC0D16B159D33AD9A0D26E3A891315863618BEE58026723F1E404663709BC1C8743DF2464DEAA7C6B08AB8449D2B319C996B2092E9255E7CC6A0F3006430A2DFBD6B36FF542228C47A623C55D49C131A1A75768D1ED82448704DC300BC8FEE02C4FF1E0E7B93C7FADFD9D84BED60DF49FDE5F4DD0AC1BBB09EF3133B0808DCF8D4322E132E00871FAC37145FBD186F395960DD544FFE46AA5A13FA30E11BEEF080C039A8FEEE34E595707D09AD4B44A89EC483C572E9F0EAA32C7A17F97BD04ED3630E30DD16569E8C05A978AA036B0458C296DCFBACFCE0701493D9F18570133F93B7B9143857B1F4F724AF196DC00FC6C9024AAFEA38A1483FA3D3857658A3371A36F405FE36AB12D6C069D27817C5BEFF7F8B5D3FB3308B1BBF64574FE6B4C11C01B4E5D2362634A473A9C881D046E144D8789B48AC50AA31A4A5A82B1FCFC7AF353D971E2EE2FE9E569391092AA18432A8463524E0BE7FDB0D9145FCA5DD29ECDBCA64F8BE7A330ACAB3744EB7F955D09DB86D3BCB3437DB52FF53137091F130EEDEDDC6D49AE4DC3E6541238F747A67AFD2AA9BAEF6E4DBF13C7AA6070F4F755EDFC1D52673E06FF61CAB32D19C783DA61F73236F584749DDAAA77CC911EF047EE9E307387B41D18B85261420C1C9965EF62186B9664FBEAA4715A98383AB3227','admin','2027-01-07 20:54:14.773445+00:00',1,'','{"services":[{"name":"keeper","image":"shc-test/app:1","replicas":1,"may_finish":true},{"name":"web","image":"shc-test/app:1","replicas":1}],"routes":["notes.localhost"],"ports":[],"nodes":["w1"],"jobs":["where"]}');
INSERT INTO "revisions" VALUES('default','production','frvoqe7oxqyd',1,'sha256:a8eb10b9ede145b47eb36b928b2a5854f6152d411f0e3de3917ce322f2844521','69fd979be775542e4b6088fff7243c2c',X'013E637E141FEE960A603B99D1C39067CA7DAA52A618556F06523AA8D5F29F72D1A7F7D350986981B4FEB1A567CE37DCDCDC5E72B16F15AD5417DE97525179CD5A82605121BF4205EFA35EB11E01A63F476DC45A7B4C4627AB8B8D156EBC0C0F0D37E8C036A3785DF4C6C919EA7EC31E43E5FE7C2AABECA51598893D83EECC05C23FE2EF0385EEBF7102D1B435AD613A0F0ED959A7B08845C2670C9600992A9E539A956AA059EA0E5631AFBF6DD677F7DC45F72FABF5A31938130AE1C41BD99F257E0869191B27C7F7DB6D1BAD2979CAAF422FAF013B66F7B6E09F7E428E70C0B99D6934830CDCF31A1D5133C62F7E22856405DBA0E5EABF337A092588A2C5DF6E471EABD0727A1655304785101D6144EFCF6597B0405AF89EA5F267C32C7691DF9901E317A4E6922DCD993B2E892761CBBF6088C86BEBFCDF0BDEB79E3BDDE02D9039199EB93CE99BFA41ED7DE607A770B66EBFF9DE0B345347D8650880CA8CC2563C557BE156F6682C1840DABEA94F009A9551BD34479DED67484146D9F842CAF8346D34A5EA9B4D0AF78CF62DE8633DFF60842E95BE82746EA04CBC507C56506AD789F8124B683449A1350F96910666DDC0F0D67FEDD4FC7D6E06EDB098D0497D399C830040B4FD91E724E43382D47899253F40FFE97E0EB97EAC4FDF5B3130E8DE9F3132C1D40731BDE751113F17036BE5BCBEF375F60BC39A2EE8E7FE39EA00C68A1E22E4D64CEF35363F3496550075DCE82F53FFE0D2BAB9356F7A0880DE754EBB729555068BFDF917DB1959B345771E57AFB0B7F27C6B4D2AB03F714EAD72545E04B81135EB5C4692459F4DF6EDC8EB82CEF5A72B10DCF051A7E7B7AA546059417970EFBDB1E8D909AE5C18CEE50A110B967B7300951420D5DF6AE3047DB77D935DC91225100772AD40EABDCEA14DF8DD8CCC897181DB7FED481836BACD3D830C78BE690FAFE17E14688DDC040CE72B16A706684AFEC0AE099136EFB19EA482704153BC88029934B8482FD5CC6301BE2D115FAA9666F5930724823942189600D8E17CFA12634FFD1FAFB5C90C75FF0768122C92D49A17D8CB45D8B2FB0E941A056AE2D89CE7CA18C1C3560F26F9A36F7566454CA33DBED9B07F78C408906D872B0F55F780EB6489BBB61EB2F7EEB9FE762A7C3E93B6770D042D516964310FAE1E426D569315A7DCE07705A9A6223D09BD2889CD24519CB7241CB34089C4DFE7CF633309DD971AB1CA4EAB7A6A471F5C2FB3466CAC1D3FA7CEF306A14EF938A24BDCA68B373F3D514E56554AAB4A856A2C1EE50FC85A5304F60F48945DFB851D5951458620D9CA75558CA5C357A18907F143E835FEE6C2FD5F7DC23627D3BFBABB5FF9E03C2869CFBC5C087E0A254E2267E65E803D8897D6F0AA5B62FF485BEDE3C2CA8F02B6C5BA79F9F2DB0E3B89B59E14389043D36A606EAEFF0475DECEE3D863B90673520FF9E34D07604F4DB98436F952F13317C535F4ECC437606D930AFFC2BB632CBD138AE7855A4EAAF2E2482FA2EFA7FCD9A4C15E643A12832BDE26B7F7043D2AE8DCECC68CBA591C230184E13DE79786074CF992F0A46908650A67C94EEFED8988185D1DA270BDEF4D903E17112F98487BF0E64406DD15DC91D71A7BA44C1EA5C56425BEEF9958CDEF671E8AD7DC81A6EB8937D95F6EF23AA9CB5B9A5BB160DAA82FCBC83541520C447A900E8D5E3DA512B7BAFF128991858383A3B140718A61B6355001C9173F3FC96ACE2D23E828339A8B3EAE237552440F395D894B18BD8D06D1B94692B09091E3361BA3453F623A30678DD29CE474E74B59B294FFAAB4D7EFFCAA91A4A8DC1359A7158AB6D911EB9276BA51EFD8F3A9B0BE61E4126972BAF310F5D8B8AE82296182119EEF536538CF0B5CC6B537F9DB61128EFDBBE7C1298CD0175D51DC57FE52C92B','admin','2027-01-07 20:54:17.534451+00:00',1,'','{"services":[{"name":"web","image":"shc-test/app:1","replicas":2}],"routes":["site.localhost"],"ports":[],"nodes":["local"]}');
CREATE TABLE schedules (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    job         TEXT NOT NULL,
    cron        TEXT NOT NULL,
    time_zone   TEXT NOT NULL,
    due_at      TIMESTAMP NOT NULL,
    PRIMARY KEY (stack_id, job)
);
CREATE TABLE seal_checks (
    fingerprint TEXT PRIMARY KEY
);
INSERT INTO "seal_checks" VALUES('f5f7aa5c8bbc89b13f9c1e9a0e0fba57');
CREATE TABLE secrets (
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    ciphertext BYTEA NOT NULL,
    PRIMARY KEY (namespace, name)
);
INSERT INTO "secrets" VALUES('system','seal',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E205832353531392049554D6853545A4978735861557872686F4541386155684376345564457167666C377362562B38694A424D0A753058694456544964456574475A662F2B4E54445677497556306C346B7532384F756C67654549384D32410A2D2D2D20746E3241704A4B5579532B4E4A416F6357474A786864574E47716D7866697930737049736946422B4D4B410ACB6FCC2B6DB1E5457335FBBB43D21BCD486C68F9FAAA0373AEA1A5A60EAD2F2FFF45F758CDBAF9E055CD27B536DCEF3AF041E07619A76AD82DBC03981600AB1407BA14FF0FF56C03DABEFF56D86CC2A0F002F59A3A1BB5F77249148F4C3555');
INSERT INTO "secrets" VALUES('data/zntpicziqezo','x2nno7w4stb2',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E2058323535313920364D4258617A66304347594B554179564D66323379424D62494E55596C5275704E506B72704C42716157340A6E54306C5163375478646966724E4E6F366949412F6C377430437334497A4D58645961637142422B2B38550A2D2D2D207A553566554552326852676830546350783468373744756156437A6A53547145494367316F6138566261630A2D8BFB5AFE35397D3A37E00CA3DC8A87E60577D30B18076D75AA5543049D5F3F7DDAC7E1330B9573132CBBA70DA71785DDE8D417B36B4E20DC8A8DC6F08539FBD2');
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
INSERT INTO "stacks" VALUES('6tip3ptocnbp','default','production','notes','running',1,'notes','','compose','{"services":[{"name":"keeper","image":"shc-test/app:1","replicas":1,"may_finish":true},{"name":"web","image":"shc-test/app:1","replicas":1}],"routes":["notes.localhost"],"ports":[],"nodes":["w1"],"jobs":["where"]}',0,'w1','zntpicziqezo','x2nno7w4stb2','admin','2027-01-07 20:54:14.763251+00:00',1);
INSERT INTO "stacks" VALUES('frvoqe7oxqyd','default','production','site','running',1,'site','','swarm','{"services":[{"name":"web","image":"shc-test/app:1","replicas":2}],"routes":["site.localhost"],"ports":[],"nodes":["local"]}',0,'local','5ajvquiblorl','cunmg3fo5maa','admin','2027-01-07 20:54:17.533017+00:00',1);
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
INSERT INTO "steps" VALUES('x2nno7w4stb2',0,0,'{"kind":"sequence","label":"install notes"}','{"status":"succeeded","started_at":"2027-01-07T20:54:14.785527Z","finished_at":"2027-01-07T20:54:17.505834Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-07T20:54:14.785554Z","finished_at":"2027-01-07T20:54:14.794598Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-07T20:54:14.785556Z","finished_at":"2027-01-07T20:54:14.78556Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',3,1,'{"kind":"secrets.store","label":"store secrets"}','{"status":"succeeded","order":3,"started_at":"2027-01-07T20:54:14.785561Z","finished_at":"2027-01-07T20:54:14.790507Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',4,1,'{"kind":"directory.create","label":"write vars.yaml","place":"w1"}','{"status":"succeeded","order":4,"started_at":"2027-01-07T20:54:14.790582Z","finished_at":"2027-01-07T20:54:14.794596Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',5,0,'{"kind":"hosts.reserve","label":"reserve notes.localhost","flag":"ingressAllocated","committed":true}','{"status":"succeeded","order":2,"started_at":"2027-01-07T20:54:14.7946Z","finished_at":"2027-01-07T20:54:14.794603Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',6,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered","place":"w1"}','{"status":"succeeded","order":5,"started_at":"2027-01-07T20:54:14.794608Z","finished_at":"2027-01-07T20:54:14.802261Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',7,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-07T20:54:14.802266Z","finished_at":"2027-01-07T20:54:17.497639Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',8,7,'{"kind":"graph","label":"prepare","place":"w1"}','{"status":"succeeded","started_at":"2027-01-07T20:54:14.802268Z","finished_at":"2027-01-07T20:54:15.679655Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',9,8,'{"kind":"image.get","label":"get image shc-test/app:1","options":{"image":0},"key":"images","place":"w1"}','{"status":"succeeded","order":7,"started_at":"2027-01-07T20:54:14.802409Z","finished_at":"2027-01-07T20:54:14.818873Z","output":{"id":"sha256:ba21ed53b23e11e72af76d3655041adda4ff05d4261f802502aeaf00f723ccb3","pulled":false}}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',10,8,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"],"place":"w1"}','{"status":"succeeded","order":9,"started_at":"2027-01-07T20:54:14.818885Z","finished_at":"2027-01-07T20:54:14.841148Z","parts":[{"name":"(bound files)","result":"created"},{"name":"data","result":"created"}]}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',11,8,'{"kind":"volume.write","label":"write files","key":"files","needs":["volumes"],"place":"w1"}','{"status":"succeeded","order":10,"started_at":"2027-01-07T20:54:14.841165Z","finished_at":"2027-01-07T20:54:15.380966Z","parts":[{"name":"(bound files)","result":"written"}],"saved":[{"volume":"(bound files)"}]}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',12,8,'{"kind":"network.create","label":"create network default","options":{"network":"default"},"place":"w1"}','{"status":"succeeded","order":8,"started_at":"2027-01-07T20:54:14.802427Z","finished_at":"2027-01-07T20:54:15.325919Z","parts":[{"name":"notes-default-6tip3ptocnbp","result":"created"}]}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',13,8,'{"kind":"gateway.join","label":"connect the gateway","place":"w1"}','{"status":"succeeded","order":6,"started_at":"2027-01-07T20:54:14.802294Z","finished_at":"2027-01-07T20:54:15.679635Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',14,7,'{"kind":"hook.run","label":"pre_install like keeper","options":{"hook":"pre_install","command":0},"timeout":900000000000,"place":"w1"}','{"status":"succeeded","order":11,"started_at":"2027-01-07T20:54:15.679664Z","finished_at":"2027-01-07T20:54:16.442807Z","deadline":"2027-01-07T21:09:15.679664Z","output":{"exit_code":0},"saved":{"succeeded":true}}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',15,7,'{"kind":"volume.write","label":"write files again","place":"w1"}','{"status":"succeeded","order":12,"started_at":"2027-01-07T20:54:16.442823Z","finished_at":"2027-01-07T20:54:16.451923Z","parts":[{"name":"(bound files)","result":"unchanged"}],"saved":null}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',16,7,'{"kind":"graph","label":"services","place":"w1"}','{"status":"succeeded","started_at":"2027-01-07T20:54:16.451928Z","finished_at":"2027-01-07T20:54:17.493248Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',17,16,'{"kind":"service.create","label":"create keeper","options":{"service":"keeper"},"key":"create keeper","place":"w1"}','{"status":"succeeded","order":14,"started_at":"2027-01-07T20:54:16.452147Z","finished_at":"2027-01-07T20:54:16.476125Z","parts":[{"name":"notes-keeper-1-6tip3ptocnbp","result":"created"}],"output":{"yaml":"name: keeper\nreplicas: 1\nimage: shc-test/app:1\ncommand:\n- testapp\n- -lock\n- /data/lock\nnetworks:\n- network: default\n  aliases:\n  - keeper\nexpose:\n- port: 8080\n  protocol: tcp\nmounts:\n- target: /data\n  volume: data\n"}}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',18,16,'{"kind":"service.start","label":"start keeper","options":{"service":"keeper"},"key":"start keeper","needs":["create keeper"],"place":"w1"}','{"status":"succeeded","order":15,"started_at":"2027-01-07T20:54:16.476144Z","finished_at":"2027-01-07T20:54:16.915114Z","parts":[{"name":"notes-keeper-1-6tip3ptocnbp","result":"started"}]}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',19,16,'{"kind":"service.await","label":"wait for keeper","options":{"service":"keeper"},"key":"await keeper","needs":["start keeper"],"place":"w1"}','{"status":"succeeded","order":16,"started_at":"2027-01-07T20:54:16.91513Z","finished_at":"2027-01-07T20:54:16.920888Z","parts":[{"name":"notes-keeper-1-6tip3ptocnbp","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',20,16,'{"kind":"service.create","label":"create web","options":{"service":"web"},"key":"create web","place":"w1"}','{"status":"succeeded","order":13,"started_at":"2027-01-07T20:54:16.452022Z","finished_at":"2027-01-07T20:54:16.485542Z","parts":[{"name":"notes-web-1-6tip3ptocnbp","result":"created"}],"output":{"yaml":"name: web\nreplicas: 1\ndepends_on:\n- service: keeper\n  condition: service_started\nimage: shc-test/app:1\ncommand:\n- testapp\n- -delay\n- 0s\nenvironment:\n  PASSWORD: ''********''\n  WORD: one\nnetworks:\n- network: default\n  aliases:\n  - web\nexpose:\n- port: 8080\n  protocol: tcp\nmounts:\n- target: /page.txt\n  read_only: true\n  volume: (bound files)\n  file: page.txt\n"}}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',21,16,'{"kind":"service.start","label":"start web","options":{"service":"web"},"key":"start web","needs":["start keeper","create web"],"place":"w1"}','{"status":"succeeded","order":17,"started_at":"2027-01-07T20:54:16.915938Z","finished_at":"2027-01-07T20:54:17.485911Z","parts":[{"name":"notes-web-1-6tip3ptocnbp","result":"started"}]}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',22,16,'{"kind":"service.await","label":"wait for web","options":{"service":"web"},"key":"await web","needs":["start web"],"place":"w1"}','{"status":"succeeded","order":18,"started_at":"2027-01-07T20:54:17.485928Z","finished_at":"2027-01-07T20:54:17.493237Z","parts":[{"name":"notes-web-1-6tip3ptocnbp","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',23,7,'{"kind":"service.check","label":"check services","place":"w1"}','{"status":"succeeded","order":19,"started_at":"2027-01-07T20:54:17.493256Z","finished_at":"2027-01-07T20:54:17.497635Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',24,0,'{"kind":"sequence","label":"finish","flag":"finalizeCompleted"}','{"status":"succeeded","started_at":"2027-01-07T20:54:17.497641Z","finished_at":"2027-01-07T20:54:17.505833Z"}');
INSERT INTO "steps" VALUES('x2nno7w4stb2',25,24,'{"kind":"routes.publish","label":"publish routes","place":"w1"}','{"status":"succeeded","order":20,"started_at":"2027-01-07T20:54:17.497649Z","finished_at":"2027-01-07T20:54:17.505829Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',0,0,'{"kind":"sequence","label":"install site"}','{"status":"succeeded","started_at":"2027-01-07T20:54:17.536162Z","finished_at":"2027-01-07T20:54:21.772209Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-07T20:54:17.536182Z","finished_at":"2027-01-07T20:54:17.538508Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-07T20:54:17.536184Z","finished_at":"2027-01-07T20:54:17.536188Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',3,1,'{"kind":"directory.create","label":"write vars.yaml","place":"local"}','{"status":"succeeded","order":3,"started_at":"2027-01-07T20:54:17.536194Z","finished_at":"2027-01-07T20:54:17.538492Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',4,0,'{"kind":"hosts.reserve","label":"reserve site.localhost","flag":"ingressAllocated","committed":true}','{"status":"succeeded","order":2,"started_at":"2027-01-07T20:54:17.53851Z","finished_at":"2027-01-07T20:54:17.538513Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',5,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered","place":"local"}','{"status":"succeeded","order":4,"started_at":"2027-01-07T20:54:17.538515Z","finished_at":"2027-01-07T20:54:17.540109Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',6,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-07T20:54:17.540129Z","finished_at":"2027-01-07T20:54:21.766739Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',7,6,'{"kind":"graph","label":"prepare","place":"local"}','{"status":"succeeded","started_at":"2027-01-07T20:54:17.54013Z","finished_at":"2027-01-07T20:54:18.704724Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',8,7,'{"kind":"image.get","label":"get image shc-test/app:1","options":{"image":0},"key":"images","place":"local"}','{"status":"succeeded","order":6,"started_at":"2027-01-07T20:54:17.54127Z","finished_at":"2027-01-07T20:54:17.545935Z","output":{"id":"sha256:ba21ed53b23e11e72af76d3655041adda4ff05d4261f802502aeaf00f723ccb3","pulled":false}}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',9,7,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"],"place":"local"}','{"status":"succeeded","order":8,"started_at":"2027-01-07T20:54:17.545971Z","finished_at":"2027-01-07T20:54:17.548818Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',10,7,'{"kind":"swarm.images","label":"copy local images to the agents","key":"spread","needs":["images"],"place":"local"}','{"status":"succeeded","order":9,"started_at":"2027-01-07T20:54:17.546719Z","finished_at":"2027-01-07T20:54:17.557079Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',11,7,'{"kind":"sequence","label":"overlays","place":"local"}','{"status":"succeeded","started_at":"2027-01-07T20:54:17.541286Z","finished_at":"2027-01-07T20:54:17.599553Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',12,11,'{"kind":"network.create","label":"create network default","options":{"network":"default"},"place":"local"}','{"status":"succeeded","order":7,"started_at":"2027-01-07T20:54:17.541314Z","finished_at":"2027-01-07T20:54:17.561452Z","parts":[{"name":"site-default-37a8ee-frvoqe7oxqyd","result":"created"}]}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',13,11,'{"kind":"swarm.fence","label":"extend the firewalls to them","place":"local"}','{"status":"succeeded","order":10,"started_at":"2027-01-07T20:54:17.56146Z","finished_at":"2027-01-07T20:54:17.599513Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',14,7,'{"kind":"gateway.join","label":"connect the gateway","place":"local"}','{"status":"succeeded","order":5,"started_at":"2027-01-07T20:54:17.540167Z","finished_at":"2027-01-07T20:54:18.704556Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',15,6,'{"kind":"graph","label":"services","place":"local"}','{"status":"succeeded","started_at":"2027-01-07T20:54:18.704741Z","finished_at":"2027-01-07T20:54:21.766731Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',16,15,'{"kind":"service.create","label":"create web","options":{"service":"web"},"key":"create web","place":"local"}','{"status":"succeeded","order":11,"started_at":"2027-01-07T20:54:18.704772Z","finished_at":"2027-01-07T20:54:18.7131Z","parts":[{"name":"site-web-1-4b5e57-frvoqe7oxqyd","result":"created"},{"name":"site-web-2-4b5e57-frvoqe7oxqyd","result":"created"}],"output":{"yaml":"name: web\nreplicas: 2\nimage: shc-test/app:1\ncommand:\n- testapp\n- -delay\n- 0s\nenvironment:\n  WORD: stored\nnetworks:\n- network: default\n  aliases:\n  - web\nexpose:\n- port: 8080\n  protocol: tcp\nresources:\n  memory_reservation: 33554432\nspread:\n  apart: true\n"}}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',17,15,'{"kind":"service.start","label":"start web","options":{"service":"web"},"key":"start web","needs":["create web"],"place":"local"}','{"status":"succeeded","order":12,"started_at":"2027-01-07T20:54:18.713119Z","finished_at":"2027-01-07T20:54:18.726058Z","parts":[{"name":"site-web-2-4b5e57-frvoqe7oxqyd","result":"started"},{"name":"site-web-1-4b5e57-frvoqe7oxqyd","result":"started"}]}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',18,15,'{"kind":"service.await","label":"wait for web","options":{"service":"web"},"key":"await web","needs":["start web"],"place":"local"}','{"status":"succeeded","order":13,"started_at":"2027-01-07T20:54:18.72607Z","finished_at":"2027-01-07T20:54:21.766674Z","progress":{"done":2,"total":300,"unit":"seconds","text":"waiting for its task, which is starting"},"parts":[{"name":"site-web-1-4b5e57-frvoqe7oxqyd","result":"accepts connections"},{"name":"site-web-2-4b5e57-frvoqe7oxqyd","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',19,0,'{"kind":"sequence","label":"finish","flag":"finalizeCompleted"}','{"status":"succeeded","started_at":"2027-01-07T20:54:21.766741Z","finished_at":"2027-01-07T20:54:21.772208Z"}');
INSERT INTO "steps" VALUES('cunmg3fo5maa',20,19,'{"kind":"routes.publish","label":"publish routes","place":"local"}','{"status":"succeeded","order":14,"started_at":"2027-01-07T20:54:21.76678Z","finished_at":"2027-01-07T20:54:21.772203Z"}');
CREATE TABLE subnets (
    node        TEXT NOT NULL REFERENCES nodes (name),
    network     TEXT NOT NULL,
    prefix      TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT REFERENCES stacks (id) ON DELETE CASCADE, overlay BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (node, network),
    UNIQUE (node, prefix)
);
INSERT INTO "subnets" VALUES('local','shc-gateway-m3sahgfnbhyq','10.208.0.0/26','system','system',NULL,0);
INSERT INTO "subnets" VALUES('w1','shc-gateway-m3sahgfnbhyq','10.208.0.0/26','system','system',NULL,0);
INSERT INTO "subnets" VALUES('w1','shc_default_production_m3sahgfnbhyq','10.208.4.0/22','default','production',NULL,0);
INSERT INTO "subnets" VALUES('w1','notes-default-6tip3ptocnbp','10.208.0.128/25','default','production','6tip3ptocnbp',0);
INSERT INTO "subnets" VALUES('local','site-default-37a8ee-frvoqe7oxqyd','10.208.1.0/24','default','production','frvoqe7oxqyd',1);
INSERT INTO "subnets" VALUES('local','shc_default_production_dfd1b2aac2874398','10.208.8.0/22','default','production',NULL,1);
CREATE TABLE swarm_room (
    stack_id TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    swarm_id TEXT NOT NULL,
    revision INTEGER NOT NULL,
    cpu      BIGINT NOT NULL,
    memory   BIGINT NOT NULL,
    ports    TEXT,
    PRIMARY KEY (stack_id, swarm_id, revision)
);
INSERT INTO "swarm_room" VALUES('frvoqe7oxqyd','3w9hk885wewoafah90v189lgf',1,10,33554432,NULL);
INSERT INTO "swarm_room" VALUES('frvoqe7oxqyd','n3faxh1ur6kmxexbjxtcojcza',1,10,33554432,NULL);
CREATE TABLE tenants (
    name TEXT PRIMARY KEY
, created_at TIMESTAMP, removing BOOLEAN NOT NULL DEFAULT FALSE);
INSERT INTO "tenants" VALUES('system',NULL,0);
INSERT INTO "tenants" VALUES('default',NULL,0);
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
CREATE TABLE "volumes" (
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    data_id     TEXT NOT NULL REFERENCES data_records (id) ON DELETE CASCADE,
    name        TEXT NOT NULL,
    node        TEXT NOT NULL,
    engine_name TEXT NOT NULL,
    deployment  TEXT NOT NULL,
    written     BYTEA,
    created_at  TIMESTAMP NOT NULL,
    PRIMARY KEY (data_id, name, node),
    UNIQUE (engine_name, node)
);
INSERT INTO "volumes" VALUES('default','production','zntpicziqezo','(bound files)','w1','notes-bound-files-zntpicziqezo-0d6f9d0bdfbf','x2nno7w4stb2',X'66696C6573206266363533653930656666636364366264643936656332313763623636353865','2027-01-07 20:54:14.830349+00:00');
INSERT INTO "volumes" VALUES('default','production','zntpicziqezo','data','w1','notes-data-zntpicziqezo-3a6eb0790f39','x2nno7w4stb2',NULL,'2027-01-07 20:54:14.830349+00:00');
CREATE TABLE "written_files" (
    engine_name TEXT NOT NULL,
    node        TEXT NOT NULL,
    reference   BYTEA NOT NULL,
    sealed      BYTEA NOT NULL,
    PRIMARY KEY (engine_name, node, reference),
    FOREIGN KEY (engine_name, node) REFERENCES "volumes" (engine_name, node) ON DELETE CASCADE
);
INSERT INTO "written_files" VALUES('notes-bound-files-zntpicziqezo-0d6f9d0bdfbf','w1',X'66696C6573206266363533653930656666636364366264643936656332313763623636353865',X'01C120FC1466C3C152E70CE814242DA9AD8B9F5751E319DF35AFF6D6F01F3AF710CDBFC249A3E8F5252EA78343BD6B75E6D57C67CB97B14D4C0FA237AB95430EE38DB2D6EA149192EEBF5A8537D6D50EE2');
CREATE INDEX audit_events_by_scope ON audit_events (tenant, environment, created_at);
CREATE INDEX revisions_by_bundle ON revisions (tenant, environment, bundle);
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
CREATE INDEX repo_apps_by_name ON repo_apps (tenant, environment, repo, name, folder);
CREATE INDEX links_by_provider ON links (provider_data);
CREATE INDEX links_by_scope ON links (tenant, environment);
CREATE INDEX deployments_by_task ON deployments (subject_id, task, created_at);
CREATE INDEX schedules_by_time ON schedules (due_at);
CREATE INDEX hosts_by_stack ON hosts (stack_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',6);
COMMIT;
