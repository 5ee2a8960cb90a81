//! `completions` and `man`, both made from the grammar.

use std::path::PathBuf;

use super::{grammar, terminal};
use crate::error::{Error, Exit, Result};
use crate::files;

#[derive(clap::Args)]
pub struct CompletionArgs {
    /// The shell to write them for
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write a page for every command into this folder [default: print the main page]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

fn print(bytes: &[u8]) -> Result<Exit> {
    terminal::print(&String::from_utf8_lossy(bytes))?;
    Ok(Exit::Done)
}

pub fn completions(args: CompletionArgs) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut grammar(), "fivekeep", &mut script);
    print(&script)
}

pub fn man(args: ManArgs) -> Result<Exit> {
    if let Some(folder) = args.output {
        let cannot_write = |error| files::cannot_write(&folder, error);
        std::fs::create_dir_all(&folder).map_err(cannot_write)?;
        clap_mangen::generate_to(grammar(), &folder).map_err(cannot_write)?;
        return Ok(Exit::Done);
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(grammar())
        .render(&mut page)
        .map_err(Error::unfinished)?;
    print(&page)
}
