//! Reading an account, and working with a large one.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, mem, thread};

use fivekeep::testing::{Headless, KEY, Mode, SECRET, Sandbox, World};
use jiff::Timestamp;
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};
use reqwest::Method;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::story::AccountSize;
use crate::{BINARY, measure, program, timed};

const MEDIUM: AccountSize = AccountSize {
    users: 200,
    teams: 20,
    destinations: 15,
    connections: 600,
};

pub fn start_sandbox(size: &AccountSize, latency_ms: u64) -> Sandbox {
    let world = World::from_story(&size.story(latency_ms), Timestamp::now()).unwrap();
    Sandbox::start(world, None).unwrap()
}

fn open(folder: &Path, url: &str) -> Headless {
    Headless::open(folder, url, (KEY, SECRET), Mode::ReadWrite, (160, 45)).unwrap()
}

/// fivekeep's load, against a script that reads every list in turn.
pub fn inventory() {
    let sandbox = start_sandbox(&MEDIUM, 50);
    let folder = TempDir::new().unwrap();
    let lists = every_list(&MEDIUM);
    let read = |list| (Method::GET, format!("{list}?limit=1000"));
    let one_by_one = time_one_by_one(&sandbox.url, &Vec::from_iter(lists.iter().map(read)));
    sandbox.state().seen.clear();

    let (first_rows, mut console) = timed(|| {
        let mut console = open(folder.path(), &sandbox.url);
        console.key("1").until(|screen| screen.contains("d0_prod"));
        console
    });
    let (rest, _) = timed(|| console.idle());
    let whole = first_rows + rest;
    let speedup = one_by_one.div_duration_f64(whole);
    let requests = sandbox.state().seen.len();
    let share = requests as f64 / lists.len() as f64;
    let in_flight = sandbox.state().most_in_flight;
    println!("  {} lists one by one: {one_by_one:.2?}", lists.len());
    println!("  fivekeep: {whole:.2?}, {speedup:.1} times faster");
    println!("  {requests} requests, {share:.2} of those; at most {in_flight} in flight");

    let (cached, screen) = timed(|| open(folder.path(), &sandbox.url).key("1").screen());
    assert!(screen.contains("d0_prod"));
    println!("  first rows: {first_rows:.0?} cold, {cached:.0?} from the cache");
}

fn every_list(size: &AccountSize) -> Vec<String> {
    let top_level = [
        "users",
        "teams",
        "groups",
        "destinations",
        "connections",
        "roles",
        "system-keys",
    ];
    let mut lists = top_level.map(String::from).to_vec();
    for n in 0..size.users {
        for list in ["groups", "connections"] {
            lists.push(format!("users/u_u{n}/{list}"));
        }
    }
    for n in 0..size.teams {
        for list in ["users", "groups", "connections"] {
            lists.push(format!("teams/t_t{n}/{list}"));
        }
    }
    lists
}

pub fn time_one_by_one(url: &str, requests: &[(Method, String)]) -> Duration {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let runtime = Runtime::new().unwrap();
    let send_all = async {
        for (method, path) in requests {
            let request = client.request(method.clone(), format!("{url}/{path}"));
            let response = request.basic_auth(KEY, Some(SECRET)).send().await.unwrap();
            response.error_for_status().unwrap().bytes().await.unwrap();
        }
    };
    let (time, ()) = timed(|| runtime.block_on(send_all));
    time
}

fn scaled(scale: usize) -> AccountSize {
    AccountSize {
        users: 500 * scale,
        teams: 50 * scale,
        destinations: 20 * scale,
        connections: 2_000 * scale,
    }
}

/// Serves the large account until it is stopped, for running `console FOLDER URL` under a profiler.
pub fn serve() {
    let sandbox = start_sandbox(&scaled(10), 0);
    println!("{}", sandbox.url);
    loop {
        thread::park();
    }
}

pub fn large() {
    for size in [scaled(1), scaled(10)] {
        let sandbox = start_sandbox(&size, 0);
        let folder = TempDir::new().unwrap();
        println!(
            "  {} users, {} teams, {} destinations, {} connections",
            size.users, size.teams, size.destinations, size.connections
        );

        let mut console = program(env::current_exe().unwrap(), folder.path());
        console.arg("console").arg(folder.path()).arg(&sandbox.url);
        let (_, console_peak) = measure(console.stdout(Stdio::inherit()), 1);
        println!("    the console's peak: {console_peak:.0} MB");

        for line in ["who d0_prod", "check"] {
            let mut command = program(BINARY, folder.path());
            command.args(line.split(' ')).arg("--offline");
            let (time, peak) = measure(&mut command, 5);
            println!("    {line} --offline: {time:.0?}, {peak:.0} MB");
        }
    }
}

/// Runs in a process of its own, so that its memory is not the sandbox's.
pub fn console(folder: &Path, url: &str) {
    let mut console = open(folder, url);
    console.idle();

    let browse = "j j j j j j j j pgdn pgdn G g enter j j j j j j pgdn esc s S";
    let round = format!(
        "1 {browse} / d 1 2 _ p backspace backspace esc \
         2 {browse} / u 4 2 1 @ backspace backspace backspace backspace backspace esc \
         3 {browse} \
         4 {browse} \
         C {browse} / s r c 1 9 9 backspace backspace esc \
         1 : s o u r c e 1 7 7 down enter esc : u 3 3 @ enter esc"
    );
    let keys = round.split_whitespace().cycle().take(1_000).enumerate();
    let time = |(n, key)| (time_key(&mut console, key), format!("{key}, key {n}"));
    let mut times: Vec<_> = keys.map(time).collect();
    times.sort();
    let (median, _) = &times[499];
    let (percentile_99, _) = &times[989];
    let slowest = times.iter().rev().take(4);
    let slowest: Vec<_> = slowest
        .map(|(time, key)| format!("{time:.1?} ({key})"))
        .collect();
    println!(
        "    key to frame: median {median:.1?}, 99th percentile {percentile_99:.1?}, slowest {}",
        slowest.join(", ")
    );

    let runs = (0..15).map(|_| timed(|| console.check_and_plan()));
    let (time, (findings, changes)) = runs.min().unwrap();
    println!(
        "    all checks and the full plan: {time:.1?} ({findings} findings, {changes} changes)"
    );

    let (time, file) = timed(|| console.export_access().unwrap());
    println!(
        "    exporting the access file: {time:.0?} ({} lines)",
        file.lines().count()
    );
    let edited = file.replace("View Destination", "Edit Destination");
    let (time, changes) = timed(|| console.plan_access(&edited).unwrap());
    println!("    planning it with every viewer made an editor: {time:.0?} ({changes} changes)");
    let harden = time_key(&mut console, "8");
    let matrix = time_key(&mut console, "X");
    println!("    opening the Harden tab: {harden:.0?}; the matrix: {matrix:.0?}");

    // The opening questions, then each row's fix taken and taken back, in steps 1, 2 and 4.
    console.press("8 enter enter enter enter enter");
    let rows = "space j space j space k space j j pgdn space ".repeat(5);
    report_slowest(
        &mut console,
        "Harden",
        &format!("{rows} a n {rows} a n n {rows} a y n"),
    );
    console.press("p");
    report_slowest(
        &mut console,
        "the review",
        "j j j j enter j j y n y j n k k enter G g a",
    );
}

/// Each key is timed to its frame. The work that it starts ends before the next.
fn report_slowest(console: &mut Headless, place: &str, keys: &str) {
    let mut times = Vec::new();
    for key in keys.split_whitespace() {
        times.push((time_key(console, key), key));
        console.idle();
    }
    times.sort();
    let (median, _) = times[times.len() / 2];
    let (slowest, key) = times[times.len() - 1];
    println!("    {place}: median {median:.1?}, slowest {slowest:.1?} ({key})");
}

fn time_key(console: &mut Headless, key: &str) -> Duration {
    let (time, _) = timed(|| console.key(key));
    time
}

/// The real binary on a pseudo-terminal, left alone.
pub fn idle() {
    let sandbox = start_sandbox(&MEDIUM, 0);
    let folder = TempDir::new().unwrap();
    let (mut child, drawn) = on_a_terminal(&sandbox, folder.path(), "");
    for (period, seconds) in [("starting", 3), ("the next 70 s", 70)] {
        thread::sleep(Duration::from_secs(seconds));
        let requests = mem::take(&mut sandbox.state().seen).len();
        let bytes: usize = drawn.try_iter().map(|text| text.len()).sum();
        println!("  {period}: {bytes} bytes drawn, {requests} requests");
    }
    child.kill().unwrap();
}

/// How long a person waits for the first row of `who`, and for its end.
pub fn who() {
    let sandbox = start_sandbox(&MEDIUM, 50);
    for line in ["who d0_prod --quick", "who d0_prod"] {
        let folder = TempDir::new().unwrap();
        let (first_rows, (mut child, _drawn)) = timed(|| {
            let (child, drawn) = on_a_terminal(&sandbox, folder.path(), line);
            assert!(drawn.iter().any(|text| text.contains("@b.example")));
            (child, drawn)
        });
        let (rest, status) = timed(|| child.wait().unwrap());
        assert!(status.success());
        let whole = first_rows + rest;
        println!("  {line}: the answer after {first_rows:.2?}, the end after {whole:.2?}");
    }
}

/// Starts the binary, and gives what it draws as that comes.
fn on_a_terminal(
    sandbox: &Sandbox,
    folder: &Path,
    arguments: &str,
) -> (Box<dyn Child + Send + Sync>, Receiver<String>) {
    let terminal = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut command = CommandBuilder::new(BINARY);
    command.args(arguments.split_whitespace());
    command.env_clear();
    command.cwd(folder);
    command.env("FIVEKEEP_HOME", folder);
    command.env("FIVETRAN_API_URL", &sandbox.url);
    command.env("FIVETRAN_API_KEY", KEY);
    command.env("FIVETRAN_API_SECRET", SECRET);
    let child = terminal.slave.spawn_command(command).unwrap();

    let (sender, drawn) = mpsc::channel();
    thread::spawn(move || {
        let mut screen = terminal.master.try_clone_reader().unwrap();
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = screen.read(&mut buffer) {
            let text = String::from_utf8_lossy(&buffer[..length]).into_owned();
            if sender.send(text).is_err() {
                break;
            }
        }
    });
    (child, drawn)
}
