//! What the world's files tell anyone who asks.

use std::{fs, net::SocketAddr};

use bytes::Bytes;
use pampa_proto::region::RegionFile;
use pampa_store::Store;
use pampa_tests::{Solo, pampa_on, run, sqlite_url};
use pampa_world::WorldFile;
use prost::Message;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::http::get;

const MAP: &str = r#"<map orientation="orthogonal" width="4" height="2" tilewidth="16" tileheight="16">
 <tileset firstgid="1" name="marks" tilewidth="16" tileheight="16" tilecount="1" columns="0">
  <tile id="0"><properties><property name="trigger" type="int" value="77"/></properties></tile>
 </tileset>
 <layer name="Ground" width="4" height="2"><data encoding="csv">0,0,0,1,0,0,0,0</data></layer>
 <objectgroup>
  <object id="1" name="Vault" type="zone" x="0" y="0" width="32" height="32">
   <properties><property name="password" value="hush"/><property name="sky" value="red"/></properties>
  </object>
  <object id="2" type="zone" x="48" y="16" width="16" height="16">
   <properties><property name="trap" value="hush"/></properties>
  </object>
 </objectgroup>
</map>"#;

const DEFINITIONS: &str = r#"
[creatures.1]
name = "Wolf"
look = "wolf"
damage = [2, 6]
desc = "Grey"
drops = ["2"]

[items.2]
name = "Key"
type = "key"
clave = "hush"
desc = "Rusty"
"#;

async fn fetch(gateway: SocketAddr, path: &str) -> Bytes {
    let response = get(gateway, &format!("/world/{path}"), &[]).await;
    assert_eq!(response.status(), 200, "{path}");
    let encoding = response.headers().contains_key("content-encoding").then(|| "gzip".into());
    let (path, content_type, body) = (path.into(), String::new(), response.into_body());
    WorldFile { path, content_type, encoding, immutable: false, body }.content().unwrap()
}

/// The manifest and the definitions.
pub async fn fetch_json(gateway: SocketAddr) -> [Value; 2] {
    let manifest: Value = serde_json::from_slice(&fetch(gateway, "manifest.json").await).unwrap();
    let definitions = fetch(gateway, manifest["definitions"].as_str().unwrap()).await;
    [manifest, serde_json::from_slice(&definitions).unwrap()]
}

async fn triggers(gateway: SocketAddr, path: &str) -> Vec<u32> {
    RegionFile::decode(fetch(gateway, path).await).unwrap().triggers
}

#[tokio::test]
async fn clients_get_only_public_keys_and_a_studio_can_name_more() {
    let folder = TempDir::new().unwrap();
    let url = sqlite_url(&folder.path().join("pampa.db"));
    let pampa = async |words| run(pampa_on(&url, words).current_dir(&folder)).await;
    fs::write(folder.path().join("vault.tmx"), MAP).unwrap();
    fs::write(folder.path().join("vault.toml"), DEFINITIONS).unwrap();
    pampa("world import vault.tmx").await;
    let mut solo = Solo::start(&url).await;

    let [manifest, definitions] = fetch_json(solo.http).await;
    let wolf = json!({"name": "Wolf", "look": "wolf", "attackable": "1"});
    let key = json!({"name": "Key", "look": "key", "objtype": "9"});
    assert_eq!(definitions, json!({"creatures": {"1": wolf}, "objects": {"2": key}}));
    let zones = manifest["zones"].as_array().unwrap().iter().map(|zone| &zone["properties"]);
    assert_eq!(Vec::from_iter(zones), [&json!({"name": "Vault"})]);
    assert_eq!(triggers(solo.http, manifest["regions"][0]["file"].as_str().unwrap()).await, [0; 0]);

    // Caches may hold the stored files, under their stored names and the world's version.
    let tag = manifest["version"].to_string();
    for file in Store::open(&url).unwrap().world_files().await.unwrap() {
        let path = format!("/world/{}", file.path);
        let answer = get(solo.http, &path, &[("if-none-match", &tag)]).await;
        assert_eq!(answer.status(), 200, "{}", file.path);
        let served = fetch(solo.http, &file.path).await;
        assert!(!String::from_utf8_lossy(&served).contains("hush"), "{}", file.path);
        let is_for_ever = answer.headers()["cache-control"].to_str().unwrap().contains("immutable");
        assert_eq!(is_for_ever, served == file.content().unwrap(), "{}", file.path);
        if file.path.starts_with("regions/") {
            assert_eq!(triggers(solo.http, &file.path).await, [0; 0]);
        }
    }
    solo.process.stop().await;

    let more = format!("public_keys = ['creatures.Desc', 'triggers']\n{DEFINITIONS}");
    fs::write(folder.path().join("vault.toml"), more).unwrap();
    pampa("world import vault.tmx --public-keys sky").await;
    pampa("world export out").await;
    assert!(fs::read_to_string(folder.path().join("out/vault.toml")).unwrap().contains("hush"));
    assert!(pampa("world import out/vault.world --json").await.contains("unchanged"));

    let solo = Solo::start(&url).await;
    let [renewed, definitions] = fetch_json(solo.http).await;
    assert_ne!(renewed["version"], manifest["version"]);
    assert_eq!(definitions["creatures"]["1"]["desc"], "Grey");
    assert_eq!(definitions["objects"]["2"], key);
    assert_eq!(renewed["zones"][0]["properties"], json!({"name": "Vault", "sky": "red"}));
    let region = renewed["regions"][0]["file"].as_str().unwrap();
    assert!(triggers(solo.http, region).await.contains(&77));
}
