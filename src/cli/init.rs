//! `init`.

use std::path::PathBuf;

use super::connect::Context;
use super::output::Answer;
use crate::app::Workflows;
use crate::error::{Error, Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The folder, which is created if need be
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Also write the GitHub Actions workflows that plan, apply, check and end temporary access
    #[arg(long)]
    github: bool,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    if context.session.options.demo {
        return Err(Error::input("the demo keeps a folder of its own").hint("Leave out --demo."));
    }
    let account = context.connect()?.identify_caller().await?;
    let name = account.name.clone();
    let workflows = if args.github {
        Workflows::GitHub
    } else {
        Workflows::None
    };
    let moved = context.session.init(account, &args.folder, workflows)?;

    let folder = &moved.folder;
    let mut footer = Vec::new();
    for path in &moved.copied {
        footer.push(format!(
            "It has all that {} says. Delete that file, so that the two do not drift apart.",
            path.display()
        ));
    }
    if !folder.access_file().exists() {
        let path = folder.access_file();
        footer.push(format!(
            "To keep access in it too: {} export -o {}",
            context.program(),
            shell_words::quote(&path.to_string_lossy())
        ));
    }
    if args.github {
        footer.push("The first lines of each workflow say how to set it up.".into());
    }
    footer.push("Commit the folder to git to share it with your team and its CI.".into());
    Answer::files(&context.session.written.take())
        .headline(format!(
            "{} is the folder of {name}.",
            folder.path().display()
        ))
        .with("folder", folder.path().to_string_lossy())
        .footer(footer)
        .print(context.format)
}
