//! Fills the templates in `assets/templates`. A template's ending decides how values are escaped.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, escape_formatter};
use serde_json::Value;

use super::escape;
use crate::error::{Error, Result};
use crate::text;

/// `render!("rules.md", {"account": name})`
macro_rules! render {
    ($name:literal, $($context:tt)+) => {
        $crate::document::fill(
            $name,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/templates/", $name)),
            &serde_json::json!($($context)+),
        )
    };
}
pub(crate) use render;

pub fn fill(name: &str, source: &str, context: &Value) -> Result<String> {
    let failed = |error| Error::unfinished(format!("cannot write {name}: {error}"));
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()
        .map_err(failed)?;
    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment.set_formatter(|out, state, value| {
        let raw = value.to_string();
        match state.name().rsplit('.').next() {
            Some("md") => Ok(out.write_str(&escape::markdown(&raw))?),
            Some("tf") => Ok(out.write_str(&escape::hcl(&raw))?),
            Some("cron") => Ok(out.write_str(&escape::cron_word(&raw))?),
            Some("html") => escape_formatter(out, state, &text::clean(&raw).as_ref().into()),
            // SQL arrives quoted by its dialect.
            _ => escape_formatter(out, state, value),
        }
    });
    environment
        .render_named_str(name, source, Serde(context))
        .map_err(failed)
}
