//! Where the key comes from. No test here can reach the keyring of the person who runs it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fivekeep::testing::{KEY, SECRET};

use crate::harness::Stage;

#[test]
fn every_spelling_in_the_environment_works() {
    let stage = || Stage::small().without_key();
    stage()
        .with_env("FIVETRAN_APIKEY", KEY)
        .with_env("FIVETRAN_APISECRET", SECRET)
        .run("who prod")
        .exits(0);

    let encoded = BASE64_STANDARD.encode(format!("{KEY}:{SECRET}"));
    stage()
        .with_env("FIVETRAN_API_KEY", &encoded)
        .run("doctor")
        .exits(0)
        .says("requests left this hour");

    // A key alone is not a pair.
    stage()
        .with_env("FIVETRAN_API_KEY", KEY)
        .run("who prod")
        .exits(2)
        .says("FIVETRAN_API_SECRET is not");
}

#[cfg(unix)]
#[test]
fn profiles_take_their_keys_from_commands() {
    let stage = Stage::small().without_key();
    stage.write("admin", format!("{KEY}:{SECRET}\n"));
    stage.write("audit", "key_audit:secret_of_audit");

    stage.run("login --command 'echo wrong:wrong'").exits(2);
    stage
        .run("login --command 'cat admin'")
        .exits(0)
        .says("Only that kind of key can see system keys");
    stage
        .run("login --profile ci --command 'cat audit'")
        .exits(0)
        .says("Small Co");

    stage
        .run("doctor")
        .exits(0)
        .says("me@s.example: an administrator's own key");
    stage
        .run("doctor --profile ci")
        .exits(0)
        .says("a system key, which cannot see system keys");
    assert!(!stage.read("profiles.toml").contains(SECRET));

    // Logging out of one profile leaves the other.
    stage.run("logout").exits(0);
    stage
        .run("who prod")
        .exits(2)
        .says("no API key for the profile default");
    stage.run("who prod --profile ci").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_keyring_login_offers_the_other_sources() {
    let stage = Stage::small().without_key();
    stage
        .pipe("login", &format!("{KEY}:{SECRET}"))
        .exits(3)
        .says("keyring is not available")
        .says("FIVETRAN_API_KEY")
        .says("--command");
    assert!(!stage.all_files().contains(SECRET));
}

#[test]
#[ignore = "needs a private gnome-keyring, which .ci/run starts"]
fn a_login_in_one_process_serves_the_next() {
    let bus = std::env::var("FIVEKEEP_TEST_BUS")
        .expect("FIVEKEEP_TEST_BUS names the private session bus");
    let stage = Stage::small()
        .without_key()
        .with_env("DBUS_SESSION_BUS_ADDRESS", &bus);
    stage.pipe("login", "wrong:wrong").exits(2);
    stage
        .pipe("login", &format!("{KEY}:{SECRET}"))
        .exits(0)
        .says("from the keyring");
    stage.run("who prod").exits(0).says("ann@s.example");

    stage
        .run("key create ci --preset audit --to-keyring --yes")
        .exits(0)
        .never_says("newsecret_");
    stage.run("key secret ci").exits(0).says(":newsecret_");
    assert!(!stage.all_files().contains(SECRET));

    stage.run("logout").exits(0);
    stage.run("who prod").exits(2).says("no API key");
}
