//! `cargo bench [-- inventory | who | apply | many | large | idle | cost | log]`.
//! docs/performance.md has the figures and the method.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod accounts;
mod files;
mod jobs;
mod story;

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_fivekeep");

fn main() {
    let wanted: Vec<_> = env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    if let [mode, folder, url] = wanted.as_slice()
        && mode == "console"
    {
        return accounts::console(Path::new(folder), url);
    }
    if wanted == ["serve"] {
        return accounts::serve();
    }
    let parts: [(&str, fn()); 8] = [
        ("inventory", accounts::inventory),
        ("who", accounts::who),
        ("apply", jobs::apply),
        ("many", jobs::many),
        ("large", accounts::large),
        ("idle", accounts::idle),
        ("cost", files::cost),
        ("log", files::log),
    ];
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n{name}");
            part();
        }
    }
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

/// A program under GNU time, with nothing of the user's own settings.
pub fn program(path: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new("/usr/bin/time");
    command
        .args(["-f", "%M"])
        .arg(path)
        .current_dir(folder)
        .env_clear()
        .env("FIVEKEEP_HOME", folder)
        .stdout(Stdio::null());
    if let Some(search_path) = env::var_os("PATH") {
        command.env("PATH", search_path);
    }
    command
}

/// The median time and the peak megabytes of some runs.
pub fn measure(command: &mut Command, runs: usize) -> (Duration, f64) {
    let mut times = Vec::new();
    let mut peak = 0.0_f64;
    for _ in 0..runs {
        let (time, output) = timed(|| command.output().expect("GNU time is at /usr/bin/time"));
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(0 | 1)) && !errors.contains("Traceback"),
            "{errors}"
        );
        let kibibytes: f64 = errors.lines().last().unwrap().parse().unwrap();
        peak = peak.max(kibibytes * 1024.0 / 1e6);
        times.push(time);
    }
    times.sort();
    (times[runs / 2], peak)
}
