//! Fills the templates in `assets/templates`. A template's ending decides how values are escaped.

use minijinja::{Environment, escape_formatter, syntax::SyntaxConfig, value::Serde};
use serde_json::Value;

use super::escape;
use crate::error::{Error, Result};

/// `render!("rules.md", {"account": name})`
macro_rules! render {
    ($name:literal, $($context:tt)+) => {
        $crate::export::template::fill($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/templates/", $name)), &serde_json::json!($($context)+))
    };
}
pub(super) use render;

pub fn fill(name: &str, source: &str, context: &Value) -> Result<String> {
    let failed = |error| Error::unfinished(format!("cannot write {name}: {error}"));
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()
            .map_err(failed)?,
    );
    environment.set_formatter(|out, state, value| match state.name().rsplit('.').next() {
        Some("md") => Ok(out.write_str(&escape::markdown(&value.to_string()))?),
        Some("tf") => Ok(out.write_str(&escape::hcl(&value.to_string()))?),
        Some("cron") => Ok(out.write_str(&escape::cron_word(&value.to_string()))?),
        Some("html") => escape_formatter(
            out,
            state,
            &crate::text::clean(&value.to_string()).as_ref().into(),
        ),
        // SQL arrives quoted by its dialect.
        _ => escape_formatter(out, state, value),
    });
    environment
        .render_named_str(name, source, Serde(context))
        .map_err(failed)
}
