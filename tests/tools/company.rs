//! Serves a generated company until it is stopped, for trying fivekeep on something that is not the
//! demo: `cargo run --example company -- FOLDER SEED SIZE teams|scim|no-teams`.

use std::fs;
use std::path::Path;

use color_eyre::eyre::{Result, bail, eyre};
use fivekeep::testing::{Company, Directory, KEY, SECRET, Sandbox, World};
use jiff::Timestamp;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, seed, size, kind] = arguments.as_slice() else {
        bail!("give a folder, a seed, a number of people, and teams, scim or no-teams");
    };
    let company = Company::generate(seed.parse()?, size.parse()?, kind.parse()?)?;
    let world = World::from_story(&company.story, Timestamp::now()).map_err(|why| eyre!(why))?;
    fs::create_dir_all(folder)?;
    let folder = Path::new(folder).canonicalize()?;
    let sandbox = Sandbox::start(world, Some(folder.join("world.json")))?;
    sandbox.state().directory =
        Directory::from_story(&company.story, Timestamp::now()).map_err(|why| eyre!(why))?;
    fs::write(folder.join("fivekeep.toml"), company.policy)?;
    let variables = format!(
        "export FIVETRAN_API_URL={} FIVETRAN_API_KEY={KEY} FIVETRAN_API_SECRET={SECRET}\n\
         export FIVEKEEP_HOME={}\n",
        sandbox.url,
        shell_words::quote(&folder.to_string_lossy())
    );
    fs::write(folder.join("env"), variables)?;
    loop {
        std::thread::park();
    }
}
