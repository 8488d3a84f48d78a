BEGIN TRANSACTION;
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
INSERT INTO "addresses" VALUES('local','default','production',2,'uimapzdohepe','web',1);
CREATE TABLE audit_events (
    id          TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    actor       TEXT NOT NULL,
    code        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    deployment  TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL
);
INSERT INTO "audit_events" VALUES('vhkwuiyln4ah','default','production','admin','A200100STKINS','kept','vhkwuiyln4ah','2027-01-03 03:11:46.311939+00:00');
INSERT INTO "audit_events" VALUES('vrp5x57gq2jt','default','production','admin','A200101STKUNI','kept','vrp5x57gq2jt','2027-01-03 03:11:46.656948+00:00');
INSERT INTO "audit_events" VALUES('mvhli4u3cwmj','default','production','admin','A200100STKINS','hello','mvhli4u3cwmj','2027-01-03 03:11:47.575123+00:00');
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
INSERT INTO "bundles" VALUES('default','production','sha256:ce9742b7d04c96b8fa6e69449efc201f9fc4a7eed6639ecd7a8e8976301fd576',X'01E54256EBEC421581F8A03FF9620BCCA3B2890E15B88FBCC175CD814F9E68C3A4576B461BBAE6642AB535DC009CCC74D28439452D1396DD29AFB5AE5A05B92A70FB874EF386BEBE016B0D4C24BA8D04F19DD90FB1B4E56C73DE7FF71F697789533126AAAA05B4483F2F513E12DC7B418D90C8CC2487BEF2AB176531D71CC24297928D1536C3D06382124940241CCF28CCF11E996B6801A696A7425115BD55E195AA1C052AE79C25A92304BD02E1D1074F7C770E90262DEBB3EB95F02066BFC80905E36519F119494C3E9D721FE8AD4C92BCD4DA812632FBA0C6905791692612131DFA49D56A15319AC9783FE7CD6D39A6B63B0BB8D859A6DBE4BD654B31AC880A5DB0341A6D993ACA2BA51C239C3F36C70789095A3E4F01DBFAB0133909897DD2ACDA41C3177E27CA931522D2819DAA3504ED37BB343DBCB6C607699DC0F907874B228F0DE94C77BCEA4F4DAD0C8C377D07D0DDE646F5577763CC746D53B340A87AF5543C','admin','2027-01-03 03:11:45.641904+00:00');
INSERT INTO "bundles" VALUES('default','production','sha256:ffda6fd54dd204f9d96d4f39719110e6b45e90b8b0ff05e0b5d1f50e4f800e57',X'01ECF005A8C5A733C02E0CB5B0DC36862EC2DCADEFA0BDC7DC97A33719B074FBBC6A7CD2E35EA7EB4362F9C18881CC76F92BB2149FA6C610CB764EC5B019D8EF6DF1E7E6832A5CEC7B43ADE6D6F60495ED6548A22EBDB3B63A0692664CA67448C5954EC460088381CF4285968786843DF8A21E6C44C7B265D6B5E3BC93223D3F4657F72BA2D995075A7A3C9E1F1D39136A924E3EF5373175ACD20966044A15A1DCB59AD5FB120927C15095A4DBEB386DF636FF65A6BE0A9668267C8969C129B94C9C01DFF739B4BF879520709825FD6C20E35E064CDA7CCBEE26E3C6D2756F2ACA97B631FFAB5046A39B2A9CB172AD198746E5123FB153D8E4414DE962C619AFF3B1449CF2036E1C7BF42C2372E4826AD9D0FFB7B6F401D98CF9CED3E6F3043D17A66CAA79DCC76697251A9BA5C3D1B42FA57F2FD292655CDDAD4ACD0AA39C63E9339F817C12EB82BF244630122FE805ECA24379C5DE734A7B4A67954F0B19FFC005626B10C62A19DADCC33622D406A6FAB59E4A1BA664D3AA2B1691ABE6ADA63079E4F9C8433B552688726178F71F24ED24CEDF1CC435FB9C519B373DE7804519BE5334DC5B7ACDD58E5CA9286A9734FCC8C4424F790A62CE068D51080BE2E8B2AAA75939CB3FA91362EF3CE315BD','admin','2027-01-03 03:11:46.669536+00:00');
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
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (tenant, environment, name),
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "data_records" VALUES('4udpfqhhoarh','default','production','kept','store','local','local',0,'vhkwuiyln4ah',0,'admin','2027-01-03 03:11:45.646735+00:00');
INSERT INTO "data_records" VALUES('baz2mbl7i6c4','default','production','hello','hello','local','local',0,'',0,'admin','2027-01-03 03:11:46.67089+00:00');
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
INSERT INTO "deployments" VALUES('vhkwuiyln4ah','default','production','admin','install','kept','ujodtlslba46',1,NULL,'succeeded','none',0,NULL,16,1.0,'2027-01-03 03:11:45.643605+00:00','2027-01-03 03:11:46.311486+00:00');
INSERT INTO "deployments" VALUES('vrp5x57gq2jt','default','production','admin','uninstall','kept','ujodtlslba46',1,NULL,'succeeded','none',0,NULL,11,1.0,'2027-01-03 03:11:46.315632+00:00','2027-01-03 03:11:46.654909+00:00');
INSERT INTO "deployments" VALUES('mvhli4u3cwmj','default','production','admin','install','hello','uimapzdohepe',1,NULL,'succeeded','none',0,NULL,18,1.0,'2027-01-03 03:11:46.670392+00:00','2027-01-03 03:11:47.574854+00:00');
CREATE TABLE environments (
    tenant TEXT NOT NULL REFERENCES tenants (name),
    name   TEXT NOT NULL,
    PRIMARY KEY (tenant, name)
);
INSERT INTO "environments" VALUES('system','system');
INSERT INTO "environments" VALUES('default','production');
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-03 03:11:44');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-03 03:11:44');
CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    stack_id    TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node        TEXT NOT NULL REFERENCES nodes (name),
    routes      TEXT NOT NULL
);
INSERT INTO "hosts" VALUES('hello.example.com','default','production','uimapzdohepe','local','[{"host":"hello.example.com","endpoints":["10.208.4.2:8080"]}]');
INSERT INTO "hosts" VALUES('hello.localhost','default','production','uimapzdohepe','local','[{"host":"hello.localhost","endpoints":["10.208.4.2:8080"]}]');
CREATE TABLE installation (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL
);
INSERT INTO "installation" VALUES(1,'gjxji23a4dpa');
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
    memory      BIGINT NOT NULL,
    PRIMARY KEY (stack_id, node)
);
INSERT INTO "reservations" VALUES('default','production','uimapzdohepe','local',10,33554432);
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
INSERT INTO "revisions" VALUES('default','production','uimapzdohepe',1,'sha256:ffda6fd54dd204f9d96d4f39719110e6b45e90b8b0ff05e0b5d1f50e4f800e57','cbc366126960721626e9130e9dcb726b',X'013BF75D534FC9B3220353D14F1A38FF21CF97C1B2B931B404D888078A1B9AE316559378F776A968E3D791DA53F0C20A57920A72048233ECF00A66C7566624B6C34DFC9C113622241EAA7B7A970A64F519B70DE731ADDCA68807388F48D2F21F639D745576AC242BE21471114230C6CA97DAC78B351E75A71F6B0814750E9D0C0DED4B34F21455DBBAD855C027E07D42D977CF96E763B64EBA5C0D937FBD734A42B4B6A316D2E3F1374A95ECE1ED9390F8C95A9BAB2D2A58F701BDA4A496D10C3C460E77BB4A4D5C0BF897EB8BC87E2EBD6785E0FD8975F366F11EE410A634C632644632D76E6269245F7D37A43EB72AA2AEBBA9A94AA48D9E86B0EC6A0FC12F46F091120B5C4D9AD853427118C6326C2C4F43F8F24501836DF17F1352448AD539351AF04570AF3371C7809AA2E005BA563E3499DD125EF188D0BCD29BDF0137F07D699B5B663FCF1858A91724AC80630CD61367FB4D481F8F90950D9451849877604CEBCD807825EF1D909F5E9CA268A99B2A0975197D8BDCAB05D05641943EF3C3AFE31EB4127480CE63C54CF870EF30E8ED34ABB24216856C081BFE9066C6DB31CC7707CF483C286360C7098B5F24F1FBD9EB1A5DECEF305C4E0DBBB8775ED00CC3F16954DDC44046B1D09A9BD5B938658A540924B8067DCA462AC30E5FB4C3124EE9F316AF1D5F5A5B9A031D4B2A56CFC2454639F047E8A90ACA3F076D680551D19B74EF9373800CA3C639DFA22CEFF137169E42C018A8083F92FADC7D766E7BA4C0F3D72E3AEDC77D2BE02D7E0E49CD8BDD13D18CF1EF2F1D278041BE77544BAFB7BD84C202DBD3D2FFFD908DBEE8058A375523A0327DB6B2EFF09B5256EA07137C08D2D2A18860B936E15E8A23FB73C66FA25D5BD14C02F16EAFA5893953249A03677B07AD4F08263FFEC0B2D3F7CF40096391F344B0FE5E941501B18791144E5D03765681C07AE57398EE2938A98691A6C592CB7052E2D7AA4D8CC02F022017D81B160E033768B5FC1217CE7FC918F25F574877B563B268FA052F652FE17180BA4D0899532D2AE81AB29B8A4C6F1E4BC5812F04E331D95C55BA7F51627559C053D9EE643C907698F29143F018AFEFFB4F1BEF33D76B15CE60FB8F2AA0C99D431B6A8E43C3720A4A20CE6884071EC64ADA8474F7415A8FD5B61074EB2F22A557FE5E474283E518422EFE609A2E377482D76EB405B8BE6AB83281956F0B210D9253351A440E404AD3EA34BEF923E6F8F3C383AAB8D1D4917A92B3AE61DA54ADAF68D7A19C0772B7BB135C8B15FCF3EFE85FF9E9BF2CBEC53B009F9500BEAF18182F84B0EFBB27C43458308434E7C8F8544EBFC3F0E6FA96964DCC3AEEA5081887C571F0222A330BC1325D4E9F5FB4EC932F6C6C2C66B8FAF0FA07505736C5F0B66CB35437569EC4E75694F7427838521F459F5A97CC343EF890E8013B5546','admin','2027-01-03 03:11:46.671223+00:00');
CREATE TABLE secrets (
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    ciphertext BYTEA NOT NULL,
    PRIMARY KEY (namespace, name)
);
INSERT INTO "secrets" VALUES('system','seal',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E20583235353139204D2B4F6D4B73694358396B2B6165686A5275456C67766A52334637715147673845736D6F724B674D7141550A787230782F382B454941346678305175372B53745563687161434178323279576A37593378354845534A550A2D2D2D205542754C747047654A55535074655A4E54484F7364664B764D574A4E436D5A74394D6242454C4A464843410AA38CA7148A11876E5819102F0D852B146D62BA573A501B2A817A3C9B62ABCB98DAAF389D1248E598E0FF5C831B7684E3C393D5A34490801C97AB469A3E2E6F64F4A393C2E06F63C81532633BAD144095FB35D061635D8A1B3F725A2981AFE1');
INSERT INTO "secrets" VALUES('data/4udpfqhhoarh','vhkwuiyln4ah',X'6167652D656E6372797074696F6E2E6F72672F76310A2D3E20583235353139207A54466F65475373797750476D4D7747333351635365324C4335746E4E574B43754A5244707552594448730A567641343744427361355332592B504A6F383247724C792F5272504B464C64586B576B664C6679637050340A2D2D2D206C2F42463261707A5743485868585A4457486830366E57485672645863426242692B50646D49357A3330490A26A10C869C7CE97474EA3603C5E2345D2623F98F6C7300E7F93B63F25D30648DEB106BA41CA9C42A25346B10B9B60B2364C96105EAA7189FB2443425D57F11C340C573BBEF0A');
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
INSERT INTO "stacks" VALUES('uimapzdohepe','default','production','hello','running',1,'hello','1.0.0','compose','{"services":[{"name":"web","image":"shc.invalid/self","replicas":1}],"routes":["hello.example.com","hello.localhost"],"ports":[]}',0,'local','baz2mbl7i6c4','mvhli4u3cwmj','admin','2027-01-03 03:11:46.670926+00:00');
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
INSERT INTO "steps" VALUES('vhkwuiyln4ah',0,0,'{"kind":"sequence","label":"install kept"}','{"status":"succeeded","started_at":"2027-01-03T03:11:45.650377Z","finished_at":"2027-01-03T03:11:46.311433Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-03T03:11:45.65038Z","finished_at":"2027-01-03T03:11:45.65621Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-03T03:11:45.65039Z","finished_at":"2027-01-03T03:11:45.650393Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',3,1,'{"kind":"secrets.store","label":"store secrets"}','{"status":"succeeded","order":2,"started_at":"2027-01-03T03:11:45.650393Z","finished_at":"2027-01-03T03:11:45.654251Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',4,1,'{"kind":"directory.create","label":"write vars.yaml"}','{"status":"succeeded","order":3,"started_at":"2027-01-03T03:11:45.65426Z","finished_at":"2027-01-03T03:11:45.65608Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',5,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered"}','{"status":"succeeded","order":4,"started_at":"2027-01-03T03:11:45.656211Z","finished_at":"2027-01-03T03:11:45.659745Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',6,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-03T03:11:45.659752Z","finished_at":"2027-01-03T03:11:46.311432Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',7,6,'{"kind":"graph","label":"prepare"}','{"status":"succeeded","started_at":"2027-01-03T03:11:45.659753Z","finished_at":"2027-01-03T03:11:45.892084Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',8,7,'{"kind":"image.get","label":"get image shc-test/app:1","options":{"image":0},"key":"images"}','{"status":"succeeded","order":6,"started_at":"2027-01-03T03:11:45.659894Z","finished_at":"2027-01-03T03:11:45.664001Z","output":{"id":"sha256:3f18fcd4f8e4d5a4d3cc8858695444e8b0a38390cc6108c8c8009047a2783112","pulled":false}}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',9,7,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"]}','{"status":"succeeded","order":7,"started_at":"2027-01-03T03:11:45.664005Z","finished_at":"2027-01-03T03:11:45.67067Z","parts":[{"name":"./conf","result":"created"}]}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',10,7,'{"kind":"volume.write","label":"write files","key":"files","needs":["volumes"]}','{"status":"succeeded","order":8,"started_at":"2027-01-03T03:11:45.670677Z","finished_at":"2027-01-03T03:11:45.892055Z","parts":[{"name":"./conf","result":"written"}],"saved":[{"volume":"./conf"}]}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',11,7,'{"kind":"network.create","label":"create network default","options":{"network":"default"}}','{"status":"succeeded","order":5,"started_at":"2027-01-03T03:11:45.659766Z","finished_at":"2027-01-03T03:11:45.827944Z","parts":[{"name":"kept-default-ujodtlslba46","result":"created"}]}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',12,6,'{"kind":"graph","label":"services"}','{"status":"succeeded","started_at":"2027-01-03T03:11:45.892085Z","finished_at":"2027-01-03T03:11:46.311432Z"}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',13,12,'{"kind":"service.create","label":"create db","options":{"service":"db"},"key":"create db"}','{"status":"succeeded","order":9,"started_at":"2027-01-03T03:11:45.8921Z","finished_at":"2027-01-03T03:11:45.910574Z","parts":[{"name":"kept-db-1-ujodtlslba46","result":"created"}],"output":{"yaml":"name: db\nreplicas: 1\nimage: shc-test/app:1\ncommand:\n- testapp\nenvironment:\n  password: ''********''\nnetworks:\n- network: default\n  aliases:\n  - db\nexpose:\n- port: 8080\n  protocol: tcp\nmounts:\n- target: /conf\n  volume: ./conf\n  nocopy: true\n"}}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',14,12,'{"kind":"service.start","label":"start db","options":{"service":"db"},"key":"start db","needs":["create db"]}','{"status":"succeeded","order":10,"started_at":"2027-01-03T03:11:45.910583Z","finished_at":"2027-01-03T03:11:46.307041Z","parts":[{"name":"kept-db-1-ujodtlslba46","result":"started"}]}');
INSERT INTO "steps" VALUES('vhkwuiyln4ah',15,12,'{"kind":"service.await","label":"wait for db","options":{"service":"db"},"key":"await db","needs":["start db"]}','{"status":"succeeded","order":11,"started_at":"2027-01-03T03:11:46.307047Z","finished_at":"2027-01-03T03:11:46.311425Z","parts":[{"name":"kept-db-1-ujodtlslba46","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',0,0,'{"kind":"sequence","label":"uninstall kept"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.316458Z","finished_at":"2027-01-03T03:11:46.654898Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',1,0,'{"kind":"stack.down","label":"mark the stack down"}','{"status":"succeeded","order":1,"started_at":"2027-01-03T03:11:46.31646Z","finished_at":"2027-01-03T03:11:46.317245Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',2,0,'{"kind":"graph","label":"stop services"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.317258Z","finished_at":"2027-01-03T03:11:46.438893Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',3,2,'{"kind":"service.stop","label":"stop db","options":{"service":"db"},"key":"db"}','{"status":"succeeded","order":2,"started_at":"2027-01-03T03:11:46.317269Z","finished_at":"2027-01-03T03:11:46.438882Z","parts":[{"name":"kept-db-1-ujodtlslba46","result":"stopped"}]}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',4,0,'{"kind":"graph","label":"remove services"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.438893Z","finished_at":"2027-01-03T03:11:46.455063Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',5,4,'{"kind":"service.remove","label":"remove db","options":{"service":"db"}}','{"status":"succeeded","order":3,"started_at":"2027-01-03T03:11:46.438901Z","finished_at":"2027-01-03T03:11:46.45505Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',6,0,'{"kind":"sequence","label":"clear the node"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.455063Z","finished_at":"2027-01-03T03:11:46.654898Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',7,6,'{"kind":"throwaway.remove","label":"remove hook containers"}','{"status":"succeeded","order":4,"started_at":"2027-01-03T03:11:46.455065Z","finished_at":"2027-01-03T03:11:46.456409Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',8,6,'{"kind":"network.remove","label":"remove networks"}','{"status":"succeeded","order":5,"started_at":"2027-01-03T03:11:46.456411Z","finished_at":"2027-01-03T03:11:46.64946Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',9,6,'{"kind":"volume.remove","label":"remove configs and secrets","options":{"kept_too":false}}','{"status":"succeeded","order":6,"started_at":"2027-01-03T03:11:46.649465Z","finished_at":"2027-01-03T03:11:46.651529Z"}');
INSERT INTO "steps" VALUES('vrp5x57gq2jt',10,6,'{"kind":"directory.remove","label":"remove the stack''s directory"}','{"status":"succeeded","order":7,"started_at":"2027-01-03T03:11:46.651531Z","finished_at":"2027-01-03T03:11:46.654889Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',0,0,'{"kind":"sequence","label":"install hello"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.673804Z","finished_at":"2027-01-03T03:11:47.574814Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',1,0,'{"kind":"sequence","label":"record","flag":"stackRowCommitted"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.673806Z","finished_at":"2027-01-03T03:11:46.674997Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',2,1,'{"kind":"stack.record","label":"record the stack","committed":true}','{"status":"succeeded","order":1,"started_at":"2027-01-03T03:11:46.673821Z","finished_at":"2027-01-03T03:11:46.673823Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',3,1,'{"kind":"directory.create","label":"write vars.yaml"}','{"status":"succeeded","order":3,"started_at":"2027-01-03T03:11:46.673824Z","finished_at":"2027-01-03T03:11:46.674981Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',4,0,'{"kind":"hosts.reserve","label":"reserve hello.example.com, hello.localhost","flag":"ingressAllocated","committed":true}','{"status":"succeeded","order":2,"started_at":"2027-01-03T03:11:46.674998Z","finished_at":"2027-01-03T03:11:46.674999Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',5,0,'{"kind":"directory.render","label":"render compose.yaml","flag":"composeRendered"}','{"status":"succeeded","order":4,"started_at":"2027-01-03T03:11:46.674999Z","finished_at":"2027-01-03T03:11:46.675555Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',6,0,'{"kind":"sequence","label":"run","flag":"composeStarted"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.675561Z","finished_at":"2027-01-03T03:11:47.556349Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',7,6,'{"kind":"graph","label":"prepare"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.675561Z","finished_at":"2027-01-03T03:11:46.942498Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',8,7,'{"kind":"image.get","label":"get image shc.invalid/self","options":{"image":0},"key":"images"}','{"status":"succeeded","order":6,"started_at":"2027-01-03T03:11:46.675759Z","finished_at":"2027-01-03T03:11:46.680104Z","output":{"id":"sha256:e22fb3f7a3dbe6fe7c4512a28c5fc68decf18a769c6c783cc4bda1f230af4eb7","pulled":false}}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',9,7,'{"kind":"volume.create","label":"create volumes","key":"volumes","needs":["images"]}','{"status":"succeeded","order":8,"started_at":"2027-01-03T03:11:46.680131Z","finished_at":"2027-01-03T03:11:46.682836Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',10,7,'{"kind":"network.create","label":"create network default","options":{"network":"default"}}','{"status":"succeeded","order":7,"started_at":"2027-01-03T03:11:46.675779Z","finished_at":"2027-01-03T03:11:46.94248Z","parts":[{"name":"hello-default-uimapzdohepe","result":"created"}]}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',11,7,'{"kind":"gateway.join","label":"connect the gateway"}','{"status":"succeeded","order":5,"started_at":"2027-01-03T03:11:46.675568Z","finished_at":"2027-01-03T03:11:46.918165Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',12,6,'{"kind":"graph","label":"services"}','{"status":"succeeded","started_at":"2027-01-03T03:11:46.942498Z","finished_at":"2027-01-03T03:11:47.556349Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',13,12,'{"kind":"service.create","label":"create web","options":{"service":"web"},"key":"create web"}','{"status":"succeeded","order":9,"started_at":"2027-01-03T03:11:46.942542Z","finished_at":"2027-01-03T03:11:46.969208Z","parts":[{"name":"hello-web-1-uimapzdohepe","result":"created"}],"output":{"yaml":"name: web\nreplicas: 1\nimage: shc.invalid/self\ncommand:\n- hello\nenvironment:\n  GREETING: Still here\n  STACK: hello\nuser: 65534:65534\nread_only: true\nrestart:\n  policy: unless-stopped\nnetworks:\n- network: default\n  aliases:\n  - web\nexpose:\n- port: 8080\n  protocol: tcp\n"}}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',14,12,'{"kind":"service.start","label":"start web","options":{"service":"web"},"key":"start web","needs":["create web"]}','{"status":"succeeded","order":10,"started_at":"2027-01-03T03:11:46.96922Z","finished_at":"2027-01-03T03:11:47.532517Z","parts":[{"name":"hello-web-1-uimapzdohepe","result":"started"}]}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',15,12,'{"kind":"service.await","label":"wait for web","options":{"service":"web"},"key":"await web","needs":["start web"]}','{"status":"succeeded","order":11,"started_at":"2027-01-03T03:11:47.532524Z","finished_at":"2027-01-03T03:11:47.556339Z","parts":[{"name":"hello-web-1-uimapzdohepe","result":"accepts connections"}]}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',16,0,'{"kind":"sequence","label":"finish","flag":"finalizeCompleted"}','{"status":"succeeded","started_at":"2027-01-03T03:11:47.55635Z","finished_at":"2027-01-03T03:11:47.574813Z"}');
INSERT INTO "steps" VALUES('mvhli4u3cwmj',17,16,'{"kind":"routes.publish","label":"publish routes"}','{"status":"succeeded","order":12,"started_at":"2027-01-03T03:11:47.556352Z","finished_at":"2027-01-03T03:11:47.574808Z"}');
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
INSERT INTO "subnets" VALUES('local','shc-gateway-gjxji23a4dpa','10.208.0.0/26','system','system',NULL);
INSERT INTO "subnets" VALUES('local','shc_default_production_gjxji23a4dpa','10.208.4.0/22','default','production',NULL);
INSERT INTO "subnets" VALUES('local','hello-default-uimapzdohepe','10.208.0.64/26','default','production','uimapzdohepe');
CREATE TABLE tenants (
    name TEXT PRIMARY KEY
);
INSERT INTO "tenants" VALUES('system');
INSERT INTO "tenants" VALUES('default');
CREATE TABLE tokens (
    hash        TEXT PRIMARY KEY,
    actor       TEXT NOT NULL,
    role        TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    environment TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    FOREIGN KEY (tenant, environment) REFERENCES environments (tenant, name)
);
INSERT INTO "tokens" VALUES('b6b12af002b8d08cd1f81f1112e70452b8cd68f0b8ce3c72a265eb40261c74d7','admin','operator','default','production','2027-01-03 03:11:44.463794+00:00');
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
INSERT INTO "volumes" VALUES('default','production','4udpfqhhoarh','./conf','kept-conf-4udpfqhhoarh-d4622f6b36b1','vhkwuiyln4ah',X'017B43AE34B5FB7C9DAFD65FEE1C390CB9E39BA15D85A2F5B2C1E047F1181A2378C70CB308ECCDCA950E3E7E1F70C57E5F0A5518761D2F9F0DC0734C6ECCC09159BAF253100BA0A07AAE75036B186D','2027-01-03 03:11:45.665736+00:00');
CREATE INDEX audit_events_by_scope ON audit_events (tenant, environment, created_at);
CREATE INDEX revisions_by_bundle ON revisions (tenant, environment, bundle);
CREATE INDEX hosts_by_stack ON hosts (stack_id);
CREATE INDEX ports_by_stack ON ports (stack_id);
CREATE INDEX subnets_by_stack ON subnets (stack_id);
CREATE INDEX deployments_by_scope ON deployments (tenant, environment, created_at);
CREATE INDEX deployments_by_subject ON deployments (tenant, environment, subject, created_at);
CREATE INDEX deployments_by_subject_id ON deployments (subject_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',2);
COMMIT;
