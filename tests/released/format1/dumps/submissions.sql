BEGIN TRANSACTION;
CREATE TABLE attempts (entrant_key TEXT NOT NULL, time REAL NOT NULL);
CREATE TABLE entrants (key TEXT PRIMARY KEY, name TEXT NOT NULL, token_hash TEXT UNIQUE, issued REAL NOT NULL);
INSERT INTO "entrants" VALUES('ann','ann','ad92b6b2341f1f42a3e711d8a477cd6cfef45f66fc6d2c606f056df55540c808',1.79817315795393204693e+09);
CREATE TABLE entries (key TEXT PRIMARY KEY, name TEXT NOT NULL, owner TEXT, version INTEGER);
INSERT INTO "entries" VALUES('zoë','Zoë','ann',1);
CREATE TABLE versions (
    key TEXT NOT NULL, number INTEGER NOT NULL, kind TEXT NOT NULL, content_hash TEXT NOT NULL,
    origin_hash TEXT NOT NULL, submitted REAL NOT NULL, PRIMARY KEY (key, number));
INSERT INTO "versions" VALUES('zoë',1,'source','defb04b1d1e640e8816973a6564bce4c6abdecf3e1f9f3d0bd5dfe860e129535','defb04b1d1e640e8816973a6564bce4c6abdecf3e1f9f3d0bd5dfe860e129535',1.79817316581805896756e+09);
COMMIT;
PRAGMA application_id = 1164727157;
PRAGMA user_version = 1;
