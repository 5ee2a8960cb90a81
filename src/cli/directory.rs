//! `directory`: where a profile finds its identity provider.

use std::path::PathBuf;

use secrecy::SecretString;

use super::args::one_of;
use super::connect::Context;
use super::terminal;
use crate::app::DIRECTORY_VARIABLE;
use crate::error::{Error, Exit, Result};
use crate::files;
use crate::roster::read::directory::directory_guide;
use crate::roster::read::directory::settings::{Directory, Provider};
use crate::store::keyring;

#[derive(clap::Args)]
pub struct Args {
    /// Your identity provider
    #[arg(value_parser = one_of::<Provider>(), required_unless_present = "forget")]
    provider: Option<Provider>,
    /// Your Okta organisation, or another address for Microsoft's or Google's API
    #[arg(long)]
    url: Option<String>,
    /// Okta and Entra: the app to sign in as. Without it, the credential is a token
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Okta: the id of the service app's key
    #[arg(long, value_name = "ID")]
    key_id: Option<String>,
    /// Entra: the tenant's id or domain
    #[arg(long, value_name = "ID")]
    tenant: Option<String>,
    /// Entra: where to get tokens, outside the global cloud
    #[arg(long, value_name = "URL")]
    login_url: Option<String>,
    /// Google: the administrator as whom the service account reads
    #[arg(long, value_name = "ADDRESS")]
    admin: Option<String>,
    /// Okta and Entra: the Fivetran application's id, to see who is assigned to it
    #[arg(long, value_name = "ID")]
    app: Option<String>,
    /// Put this private key into the keyring: Okta's in PEM, or Google's in JSON
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    key_file: Option<PathBuf>,
    /// Take the credential from this command at each run, and keep nothing in the keyring
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// Forget the directory and its credential
    #[arg(long, conflicts_with = "provider")]
    forget: bool,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let session = &context.session;
    let Some(provider) = args.provider else {
        session.forget_directory()?;
        terminal::say(format!(
            "The profile {} has no directory now.",
            session.name
        ))?;
        return Ok(Exit::Done);
    };
    for line in directory_guide(provider).lines() {
        terminal::note(line);
    }
    let mut settings = Directory {
        provider,
        url: args.url,
        client_id: args.client_id,
        key_id: args.key_id,
        tenant: args.tenant,
        login_url: args.login_url,
        admin: args.admin,
        app: args.app,
        command: args.command,
        keyring: false,
    };
    if terminal::is_interactive() {
        ask_for_the_rest(&mut settings)?;
    }
    let secret = match session.directory_secret(&settings).await? {
        Some(secret) if args.key_file.is_none() => secret,
        _ => {
            settings.keyring = true;
            secret_for_keyring(&settings, args.key_file)?
        }
    };
    let roster = session.keep_directory(settings, &secret).await?;
    terminal::say(format!(
        "{} lists {}. Next: {} roster",
        roster.origin,
        roster.headcount(),
        context.program()
    ))?;
    Ok(Exit::Done)
}

/// Asks for a setting that no flag has given. An empty answer is none.
fn ask(setting: &mut Option<String>, question: &str) -> Result<()> {
    if setting.is_none() {
        let answer = terminal::ask(&format!("{question}: "))?;
        *setting = (!answer.is_empty()).then_some(answer);
    }
    Ok(())
}

fn ask_for_the_rest(settings: &mut Directory) -> Result<()> {
    match settings.provider {
        Provider::Okta => {
            ask(&mut settings.url, "Okta's address, such as acme.okta.com")?;
            ask(
                &mut settings.client_id,
                "The service app's client id, or Enter for an API token",
            )?;
            if settings.client_id.is_some() {
                ask(&mut settings.key_id, "Its key's id (kid)")?;
            }
        }
        Provider::Entra => {
            ask(
                &mut settings.client_id,
                "The application's client id, or Enter for a token",
            )?;
            if settings.client_id.is_some() {
                ask(&mut settings.tenant, "The tenant's id")?;
            }
        }
        Provider::Google => ask(
            &mut settings.admin,
            "The administrator to read as, or Enter for a token",
        )?,
    }
    Ok(())
}

/// Nobody is asked for a credential until it is known that there is somewhere to keep it.
fn secret_for_keyring(settings: &Directory, mut key_file: Option<PathBuf>) -> Result<SecretString> {
    keyring::probe()
        .map_err(|error| error.hint(format!("Give --command, or set {DIRECTORY_VARIABLE}.")))?;
    let is_key = match settings.provider {
        Provider::Okta => settings.client_id.is_some(),
        Provider::Entra => false,
        Provider::Google => settings.admin.is_some(),
    };
    if is_key && key_file.is_none() && terminal::is_interactive() {
        key_file = Some(terminal::ask("The private key's file: ")?.into());
    }
    let secret = match key_file {
        Some(path) => {
            files::read(&path)?.ok_or_else(|| files::cannot_read(&path, "there is no such file"))?
        }
        None if terminal::is_interactive() => terminal::ask_masked("Token or client secret: ")?,
        None => terminal::read_piped()?,
    };
    if secret.trim().is_empty() {
        return Err(Error::input("no credential was given"));
    }
    Ok(secret.trim().into())
}
