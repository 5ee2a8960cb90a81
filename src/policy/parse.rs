//! Reading the policy's text, and refusing a mistake with the line that it is on.

use rust_decimal::Decimal;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use super::{Contract, Policy, Thresholds, VERSION};
use crate::error::{Error, Result};
use crate::text;

impl Policy {
    pub fn parse(source: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<u64>,
        }
        // The version comes first: a newer file may well have keys that this one would refuse.
        let parsed: Result<Self> = from_toml(source);
        let version = match &parsed {
            Ok(policy) => policy.version.map(u64::from),
            Err(_) => from_toml::<Header>(source)?.version,
        };
        Error::unless_readable(version.unwrap_or_default(), VERSION)?;

        let policy = parsed?;
        validate_thresholds(source, &policy.thresholds)?;
        validate_addresses(source, &policy)?;
        validate_contract(source, &policy.cost)?;
        validate_jobs(source, &policy)?;
        Ok(policy)
    }
}

fn from_toml<T: DeserializeOwned>(source: &str) -> Result<T> {
    toml::from_str(source).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let failure = error_at(source, offset, error.message().trim());
        if source.lines().any(|line| line.starts_with("<<<<<<<")) {
            return failure.hint("It has a merge conflict. Keep the entries of both sides.");
        }
        failure
    })
}

fn validate_thresholds(source: &str, thresholds: &Thresholds) -> Result<()> {
    let min = thresholds.min_admins;
    let max = thresholds.max_admins;
    if min == 0 || min > max {
        let problem = format!("min_admins ({min}) must be from 1 to max_admins ({max})");
        // The file may set either of the two alone.
        return Err(invalid(source, "_admins", &problem));
    }
    Ok(())
}

/// An entry that is anything but one bare address would match no user, and so protect nobody.
fn validate_addresses(source: &str, policy: &Policy) -> Result<()> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Addresses {
        break_glass: Vec<Spanned<String>>,
        service_users: Vec<Spanned<String>>,
    }
    let mut entries = policy.break_glass.iter().chain(&policy.service_users);
    if entries.all(|entry| is_bare_address(entry.trim())) {
        return Ok(());
    }
    // A second reading gives the line.
    let lists: Addresses = from_toml(source)?;
    for entry in lists.break_glass.iter().chain(&lists.service_users) {
        let address = entry.get_ref();
        if !is_bare_address(address.trim()) {
            let problem = format!(
                "{address:?} is not an e-mail address: write one address in each entry and \
                 nothing else, as in [\"ann@example.com\", \"bob@example.com\"]"
            );
            return Err(error_at(source, entry.span().start, &problem));
        }
    }
    Ok(())
}

pub fn is_bare_address(text: &str) -> bool {
    let is_made_of = |part: &str, marks: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_alphanumeric() || marks.contains(c))
    };
    let Some((mailbox, domain)) = text.split_once('@') else {
        return false;
    };
    is_made_of(mailbox, ".!#$%&'*+-/=?^_`{|}~")
        && domain.split('.').all(|label| is_made_of(label, "-_"))
}

fn validate_contract(source: &str, contract: &Contract) -> Result<()> {
    if contract.discount_percent.0 > Decimal::ONE_HUNDRED {
        let problem = "a discount is at most 100 per cent";
        return Err(invalid(source, "discount_percent", problem));
    }
    if contract
        .commitment
        .is_some_and(|commitment| commitment.end.0 < commitment.start.0)
    {
        return Err(invalid(
            source,
            "commitment",
            "the commitment ends before it starts",
        ));
    }
    if let Some(bands) = &contract.bands {
        let starts: Vec<u64> = bands.iter().map(|(start, _)| *start).collect();
        if starts.first() != Some(&0) || !starts.is_sorted_by(|a, b| a < b) {
            let problem = "the bands must start at 0 and rise";
            return Err(invalid(source, "bands", problem));
        }
    }
    Ok(())
}

fn validate_jobs(source: &str, policy: &Policy) -> Result<()> {
    let jobs = policy.jobs();
    for (_, note) in policy.people.iter() {
        if let Some(job) = note.job.as_deref()
            && !jobs.contains_key(job)
        {
            let known = text::list(jobs.keys());
            let problem = format!("there is no job \"{job}\": use {known}, or add [jobs.{job}]");
            return Err(invalid(source, job, &problem));
        }
    }
    Ok(())
}

/// An error on the line that holds the byte at `offset`.
fn error_at(source: &str, offset: usize, problem: &str) -> Error {
    let before = source.bytes().take(offset);
    let line = before.filter(|byte| *byte == b'\n').count() + 1;
    Error::input(format!("line {line}: {problem}"))
}

/// An error for a value that parses but makes no sense, on the first line that has `word` in
/// quotes or, failing that, mentions it at all.
pub fn invalid(source: &str, word: &str, problem: &str) -> Error {
    let first_line_with = |text: &str| {
        let has_text = |line: &str| !line.trim_start().starts_with('#') && line.contains(text);
        source.lines().position(has_text)
    };
    let quoted = format!("\"{word}\"");
    let index = first_line_with(&quoted).or_else(|| first_line_with(word));
    let line = index.unwrap_or_default() + 1;
    Error::input(format!("line {line}: {problem}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(source: &str) -> String {
        Policy::parse(source).unwrap_err().message
    }

    #[test]
    fn mistakes_are_refused_with_their_line() {
        for (source, start) in [
            (
                "version = 1\n\nbreakglass = []",
                "line 3: unknown field `breakglass`",
            ),
            ("version = 1\nscim = \"yes\"", "line 2: invalid type"),
            (
                "[people.\"a@t.example\"]\njob = \"wizard\"",
                "line 2: there is no job \"wizard\"",
            ),
            (
                "\nbreak_glass = [\"dana\"]",
                "line 2: \"dana\" is not an e-mail address",
            ),
            ("[thresholds]\nmin_admins = 0", "line 2: min_admins"),
        ] {
            let message = refusal(source);
            assert!(message.starts_with(start), "{message}");
        }
        let bad_date = refusal("[people.\"a@t.example\"]\nend_date = \"01/02/2026\"");
        assert!(bad_date.contains("YYYY-MM-DD"));
    }

    #[test]
    fn an_entry_that_is_not_one_bare_address_is_refused_on_its_own_line() {
        for entry in [
            "a@x.example, b@x.example",
            "a@x.example b@x.example",
            "a@x.example\nb@x.example",
            "a@x.example;",
            "a@x.example.",
            "Name <a@x.example>",
            "<a@x.example>",
            "'a@x.example'",
            "mailto:a@x.example",
            "a@@x.example",
            "@x.example",
            "a@",
            "",
        ] {
            for list in ["break_glass", "service_users"] {
                let message = refusal(&format!("{list} = [\n'a@x.example',\n{entry:?},\n]"));
                let start = format!("line 3: {entry:?} is not an e-mail address: write one");
                assert!(message.starts_with(&start), "{message}");
            }
        }
    }

    #[test]
    fn an_unusual_address_is_accepted() {
        for entry in [
            " A@X.Example ",
            "o'neil+x@x.example",
            "zoë.b@mail.x-y.example",
            "a_x.example#EXT#@tenant.example",
        ] {
            let source = format!("break_glass = [{entry:?}]\nservice_users = [{entry:?}]");
            assert!(Policy::parse(&source).is_ok(), "{entry}");
        }
    }

    #[test]
    fn a_newer_version_is_refused_before_its_keys_are_judged() {
        assert!(refusal("version = 2\nnew_thing = true").contains("format version 2"));
    }
}
