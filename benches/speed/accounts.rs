//! Reading an account, and working with a large one.

use fivekeep::testing::Mode;
use std::io::Read;
use std::{fmt::Write, path::Path, process::Stdio, time::Duration};

use fivekeep::testing::{Headless, KEY, SECRET, Sandbox, World};
use tempfile::TempDir;

use crate::{BINARY, measure, program, timed};

/// A fifth of the users hold a direct grant, a twentieth are dormant, and ten are administrators.
fn account(
    users: usize,
    teams: usize,
    destinations: usize,
    connections: usize,
    latency_ms: u64,
) -> Sandbox {
    let place = |n: usize| {
        format!(
            "d{}_{}",
            n % destinations,
            ["prod", "dev"][n % destinations % 2]
        )
    };
    let mut story = format!(
        "id = 'big'\nname = 'Big'\ndomain = 'b.example'\ncaller = 'u0'\nhabits = {{ quota = 10_000_000, latency_ms = {latency_ms} }}\n[users]\n"
    );
    for n in 0..users {
        let role = if n < 10 {
            ", role = 'Account Administrator'"
        } else {
            ""
        };
        let grant = if n % 5 == 4 {
            format!(", on = {{ {} = 'Edit Destination' }}", place(n / 5))
        } else {
            String::new()
        };
        writeln!(
            story,
            "u{n} = {{ name = 'User {n}', login = {}{role}{grant} }}",
            if n % 20 == 13 { 200 } else { n % 40 }
        )
        .unwrap();
    }
    story += "[teams]\n";
    for n in 0..teams {
        let members: Vec<_> = (0..users)
            .filter(|user| user % teams == n || user * 7 % teams == n)
            .map(|user| format!("u{user}"))
            .collect();
        let role = ["View Destination", "Edit Destination", "View Destination"][n % 3];
        writeln!(
            story,
            "t{n} = {{ members = {members:?}, on = {{ {} = '{role}' }} }}",
            place(n)
        )
        .unwrap();
    }
    for n in 0..destinations {
        writeln!(story, "[destinations.{}]\nservice = 'snowflake'", place(n)).unwrap();
        for connection in (n..connections).step_by(destinations) {
            writeln!(
                story,
                "connections.source{connection} = {{ by = 'u{}' }}",
                connection * 13 % users
            )
            .unwrap();
        }
    }
    Sandbox::start(
        World::from_story(&story, jiff::Timestamp::now()).unwrap(),
        None,
    )
    .unwrap()
}

fn open(folder: &Path, url: &str) -> Headless {
    Headless::open(folder, url, (KEY, SECRET), Mode::ReadWrite, (160, 45)).unwrap()
}

pub fn inventory() {
    let (sandbox, folder) = (account(200, 20, 15, 600, 50), TempDir::new().unwrap());
    let mut lists: Vec<String> = [
        "users",
        "teams",
        "groups",
        "destinations",
        "connections",
        "roles",
        "system-keys",
    ]
    .map(String::from)
    .into();
    lists.extend(
        (0..200).flat_map(|n| ["groups", "connections"].map(|list| format!("users/u_u{n}/{list}"))),
    );
    lists.extend((0..20).flat_map(|n| {
        ["users", "groups", "connections"].map(|list| format!("teams/t_t{n}/{list}"))
    }));
    let (client, runtime) = (
        reqwest::Client::builder().no_proxy().build().unwrap(),
        tokio::runtime::Runtime::new().unwrap(),
    );
    let (one_by_one, ()) = timed(|| {
        runtime.block_on(async {
            for list in &lists {
                let request = client
                    .get(format!("{}/{list}?limit=1000", sandbox.url))
                    .basic_auth(KEY, Some(SECRET));
                request
                    .send()
                    .await
                    .unwrap()
                    .error_for_status()
                    .unwrap()
                    .bytes()
                    .await
                    .unwrap();
            }
        });
    });
    sandbox.state().seen.clear();
    let (first_rows, mut console) = timed(|| {
        let mut console = open(folder.path(), &sandbox.url);
        console.until(|screen| screen.contains("d0_prod"));
        console
    });
    let whole = first_rows + timed(|| _ = console.idle()).0;
    let (requests, in_flight) = {
        let state = sandbox.state();
        (state.seen.len(), state.most_in_flight)
    };
    println!("  {} lists one by one: {one_by_one:.2?}", lists.len());
    println!(
        "  fivekeep: {whole:.2?}, {:.1} times faster",
        one_by_one.div_duration_f64(whole)
    );
    println!(
        "  {requests} requests, {:.2} of those; at most {in_flight} in flight",
        requests as f64 / lists.len() as f64
    );
    let (cached, screen) = timed(|| open(folder.path(), &sandbox.url).screen());
    assert!(screen.contains("d0_prod"));
    println!("  first rows: {first_rows:.0?} cold, {cached:.0?} from the cache");
}

pub fn large() {
    for (users, scale) in [(500, 1), (500, 10), (5_000, 10)] {
        let (sandbox, folder) = (
            account(users, 50 * scale, 20 * scale, 2_000 * scale, 0),
            TempDir::new().unwrap(),
        );
        println!(
            "  {} users, {} teams, {} destinations, {} connections",
            users,
            50 * scale,
            20 * scale,
            2_000 * scale
        );
        let mut console = program(std::env::current_exe().unwrap(), folder.path());
        let (_, peak) = measure(
            console
                .arg("console")
                .arg(folder.path())
                .arg(&sandbox.url)
                .stdout(Stdio::inherit()),
            1,
        );
        println!("    the console's peak: {peak:.0} MB");
        for line in ["who d0_prod", "check"] {
            let (time, peak) = measure(
                program(BINARY, folder.path())
                    .args(line.split(' '))
                    .arg("--offline"),
                5,
            );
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
        "1 {browse} / d 1 2 _ p backspace backspace esc 2 {browse} / u 4 2 1 @ backspace backspace backspace backspace backspace esc \
         3 {browse} 4 {browse} C {browse} / s r c 1 9 9 backspace backspace esc 1 : s o u r c e 1 7 7 down enter esc : u 3 3 @ enter esc"
    );
    let mut times: Vec<(Duration, &str)> = round
        .split_whitespace()
        .cycle()
        .take(1_000)
        .map(|key| (timed(|| _ = console.key(key)).0, key))
        .collect();
    times.sort();
    println!(
        "    key to frame: median {:.1?}, 99th percentile {:.1?}, slowest {:.1?} ({})",
        times[499].0, times[989].0, times[999].0, times[999].1
    );
    let (time, (findings, changes)) = timed(|| console.check_and_plan());
    println!(
        "    all checks and the full plan: {time:.0?} ({findings} findings, {changes} changes)"
    );
    println!(
        "    opening the Harden tab: {:.0?}; the matrix: {:.0?}",
        timed(|| _ = console.key("8")).0,
        timed(|| _ = console.key("X")).0
    );
}

/// The real binary on a pseudo-terminal, left alone.
pub fn idle() {
    let (sandbox, folder) = (account(200, 20, 15, 600, 0), TempDir::new().unwrap());
    let terminal = portable_pty::native_pty_system()
        .openpty(portable_pty::PtySize::default())
        .unwrap();
    let mut command = portable_pty::CommandBuilder::new(BINARY);
    command.env_clear();
    command.cwd(folder.path());
    for (name, value) in [
        ("FIVEKEEP_HOME", folder.path().to_str().unwrap()),
        ("FIVETRAN_API_URL", &sandbox.url),
        ("FIVETRAN_API_KEY", KEY),
        ("FIVETRAN_API_SECRET", SECRET),
    ] {
        command.env(name, value);
    }
    let (mut child, mut screen) = (
        terminal.slave.spawn_command(command).unwrap(),
        terminal.master.try_clone_reader().unwrap(),
    );
    let (sender, drawn) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        while screen
            .read(&mut [0; 4096])
            .is_ok_and(|bytes| bytes > 0 && sender.send(bytes).is_ok())
        {}
    });
    for (period, seconds) in [("starting", 3), ("the next 70 s", 70)] {
        std::thread::sleep(Duration::from_secs(seconds));
        let requests = std::mem::take(&mut sandbox.state().seen).len();
        println!(
            "  {period}: {} bytes drawn, {requests} requests",
            drawn.try_iter().sum::<usize>()
        );
    }
    child.kill().unwrap();
}
