//! A made-up account of any size. The tests of request counts use it too.

/// A fifth of the users hold a direct grant, a twentieth are dormant, and ten are administrators.
pub struct AccountSize {
    pub users: usize,
    pub teams: usize,
    pub destinations: usize,
    pub connections: usize,
}

impl AccountSize {
    pub fn story(&self, latency_ms: u64) -> String {
        let mut story = format!(
            "id = 'big'\n\
             name = 'Big'\n\
             domain = 'b.example'\n\
             caller = 'u0'\n\
             habits = {{ quota = 10_000_000, latency_ms = {latency_ms} }}\n"
        );
        story += "[users]\n";
        story.extend((0..self.users).map(|n| self.user(n)));
        story += "[teams]\n";
        story.extend((0..self.teams).map(|n| self.team(n)));
        story.extend((0..self.destinations).map(|n| self.destination(n)));
        story
    }

    fn user(&self, n: usize) -> String {
        let login = if n % 20 == 13 { 200 } else { n % 40 };
        let mut fields = format!("name = 'User {n}', login = {login}");
        if n < 10 {
            fields += ", role = 'Account Administrator'";
        }
        if n % 5 == 4 {
            let destination = self.destination_name(n / 5);
            fields += &format!(", on = {{ {destination} = 'Edit Destination' }}");
        }
        format!("u{n} = {{ {fields} }}\n")
    }

    fn team(&self, n: usize) -> String {
        let members: Vec<_> = (0..self.users)
            .filter(|user| user % self.teams == n || user * 7 % self.teams == n)
            .map(|user| format!("u{user}"))
            .collect();
        let destination = self.destination_name(n);
        let role = ["View Destination", "Edit Destination", "View Destination"][n % 3];
        format!("t{n} = {{ members = {members:?}, on = {{ {destination} = '{role}' }} }}\n")
    }

    fn destination(&self, n: usize) -> String {
        let name = self.destination_name(n);
        let mut table = format!("[destinations.{name}]\nservice = 'snowflake'\n");
        for connection in (n..self.connections).step_by(self.destinations) {
            let creator = connection * 13 % self.users;
            table += &format!("connections.source{connection} = {{ by = 'u{creator}' }}\n");
        }
        table
    }

    /// Any number names a destination, as they wrap around.
    fn destination_name(&self, n: usize) -> String {
        let index = n % self.destinations;
        let stage = ["prod", "dev"][index % 2];
        format!("d{index}_{stage}")
    }
}
