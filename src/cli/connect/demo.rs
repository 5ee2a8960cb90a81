//! The demo: a sandbox on loopback, with a folder, a policy, exports and a directory of its own.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::app::{Options, Session};
use crate::document::escape;
use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::roster::read::directory::settings::Directory;
use crate::sandbox::{
    DEMO_POLICY, DEMO_STORY, Sandbox, World, {self},
};
use crate::secret::Credentials;

/// The demo keeps everything in `folder`, and never sees the environment's key or address.
pub fn start(folder: &Path, options: Options) -> Result<(Session, Sandbox)> {
    let own_policy = folder.join("fivekeep.toml");
    if !own_policy.exists() {
        files::write(&own_policy, DEMO_POLICY)?;
    }
    let world = World::from_story(DEMO_STORY, Timestamp::now()).map_err(Error::unfinished)?;
    let sandbox = Sandbox::start(world, Some(folder.join("account.json")))
        .map_err(|error| Error::unfinished(format!("cannot start the demo: {error}")))?;

    let options = Options {
        profile: Some("demo".into()),
        policy: options.policy.or(Some(own_policy)),
        ..options
    };
    let mut session = Session::open(Home::at(folder), options)?;
    let credentials = Credentials::new(sandbox::KEY, sandbox::SECRET);
    session.connect(&sandbox.url, credentials, "the demo".into())?;
    let told_at = sandbox.state().world.told_at;
    sandbox.state().directory =
        sandbox::Directory::from_story(DEMO_STORY, told_at).map_err(Error::unfinished)?;
    let okta = Directory {
        url: Some(sandbox.url.replace("/v1", "/okta")),
        ..Directory::default()
    };
    session.profile.directory.get_or_insert(okta.clone());
    session.demo_directory = Some((okta, sandbox::DIRECTORY_TOKEN.into()));
    if session.profile.exports.is_none() {
        session.profile.exports = Some(write_exports(folder, told_at)?);
    }
    Ok((session, sandbox))
}

/// The demo's usage and logs, written afresh whenever its dates or the version have moved on. Gives
/// their folder.
fn write_exports(folder: &Path, told_at: Timestamp) -> Result<PathBuf> {
    let exports = folder.join("platform-connector");
    let date_file = folder.join("platform-connector.date");
    let date = format!("{told_at} {}", env!("CARGO_PKG_VERSION"));
    if files::read(&date_file)?.as_ref() == Some(&date) {
        return Ok(exports);
    }
    let tables = sandbox::exports(DEMO_STORY, told_at).map_err(Error::unfinished)?;
    for (name, rows) in tables {
        files::write(&exports.join(name), escape::csv(rows)?)?;
    }
    files::write(&date_file, date)?;
    Ok(exports)
}
