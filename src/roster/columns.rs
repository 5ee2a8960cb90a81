//! Finding a roster's columns by their headers, and reading its statuses.

use itertools::Itertools;

use crate::{
    error::{Error, Result},
    text,
};

/// Headers that hold the person's own address, the likeliest first. A file may have several, which are all theirs.
const ADDRESS: &[&str] = &[
    "mail",
    "email",
    "emailaddress",
    "workemail",
    "workemailaddress",
    "businessemail",
    "companyemail",
    "primaryemail",
    "memberemail",
    "userprincipalname",
    "upn",
    "login",
    "username",
];
/// Words that make a column about someone or something else.
const FOREIGN: &[&str] = &[
    "manager",
    "supervisor",
    "boss",
    "report",
    "recovery",
    "group",
    "second",
    "alternate",
    "other",
    "home",
    "personal",
    "private",
    "emergency",
    "sponsor",
    "approver",
    "owner",
    "nickname",
    "alias",
    "usage",
    "verified",
    "enabled",
    "storage",
];
const STATUS: &[&str] = &[
    "status",
    "userstatus",
    "accountstatus",
    "employmentstatus",
    "employmentstate",
    "employeestatus",
    "workerstatus",
    "accountenabled",
    "enabled",
    "active",
    "isactive",
    "suspended",
    "terminated",
    "isterminated",
    "disabled",
    "left",
    "hasleft",
];
const END_DATE: &[&str] = &[
    "enddate",
    "terminationdate",
    "termdate",
    "lastday",
    "lastworkingday",
    "leavingdate",
    "leavedate",
    "exitdate",
    "contractend",
    "contractenddate",
    "employmentenddate",
    "employeeleavedatetime",
    "dateleft",
    "separationdate",
];
const JOB: &[&str] = &["job", "jobtitle", "employeetitle", "position", "title"];
const GROUP: &[&str] = &[
    "groupname",
    "group",
    "groups",
    "groupemail",
    "team",
    "teams",
];
const KIND: &[&str] = &["objecttype", "membertype"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Here,
    Gone,
}

/// What the person has said about the file.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub email: Option<String>,
    pub status: Option<String>,
    pub end_date: Option<String>,
    pub job: Option<String>,
    pub group: Option<String>,
    /// More statuses that mean someone has left.
    pub left: Vec<String>,
    /// The file lists the members of this one group.
    pub only_group: Option<String>,
}

/// Positions in a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Columns {
    pub addresses: Vec<usize>,
    pub status: Option<(usize, Option<Presence>)>,
    pub end_date: Option<usize>,
    pub job: Option<usize>,
    pub group: Option<usize>,
    /// Tells users from groups and service principals.
    pub kind: Option<usize>,
}

/// A header without Google's `[Required]` and Okta's `user.`.
fn plain(header: &str) -> String {
    let header = header
        .split(['[', '('])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    text::squash(
        header
            .trim()
            .trim_start_matches("user.")
            .trim_start_matches("profile."),
    )
}

impl Layout {
    fn addresses(&self, headers: &[String]) -> Vec<usize> {
        let plain = headers.iter().map(|header| plain(header)).collect_vec();
        if let Some(named) = &self.email {
            return headers
                .iter()
                .positions(|header| text::squash(header) == text::squash(named))
                .collect();
        }
        let known = ADDRESS
            .iter()
            .flat_map(|name| plain.iter().positions(move |header| header == name))
            .collect_vec();
        let is_foreign = |at: usize| {
            FOREIGN
                .iter()
                .any(|word| text::squash(&headers[at]).contains(word))
        };
        let known = known
            .into_iter()
            .filter(|at| !is_foreign(*at))
            .collect_vec();
        let likely = (0..headers.len()).filter(|at| {
            plain[*at].contains("mail") && !headers[*at].contains('@') && !is_foreign(*at)
        });
        let likely = likely
            .filter(|at| headers[*at].split_whitespace().count() <= 3)
            .collect_vec();
        // "Username" beside "Corporate e-mail" may be no address at all.
        if known.iter().any(|at| plain[*at].contains("mail"))
            || (likely.len() > 1 && !known.is_empty())
        {
            known
        } else {
            [likely, known].concat()
        }
    }

    /// Whether this row is the header, rather than a title above it.
    pub fn is_header(&self, row: &[String]) -> bool {
        !self.addresses(row).is_empty() && !row.iter().any(|cell| super::address(cell).is_some())
    }

    pub fn columns(&self, headers: &[String]) -> Result<Columns> {
        let ambiguous = |what: &str, flag: &str, found: &[usize]| {
            let names = text::list(found.iter().map(|at| format!("\"{}\"", headers[*at])));
            Error::input(format!("the columns {names} could each be {what}"))
                .hint(format!("Name the right one with {flag}."))
        };
        let addresses = self.addresses(headers);
        let is_guess = |at: &usize| !ADDRESS.contains(&plain(&headers[*at]).as_str());
        if addresses.iter().filter(|at| is_guess(at)).count() > 1
            || !addresses.iter().map(|at| plain(&headers[*at])).all_unique()
        {
            return Err(ambiguous(
                "the person's address",
                "--email-column",
                &addresses,
            ));
        }
        // With `ranked`, the names are in order of preference; otherwise two of them are one too many.
        let find =
            |named: &Option<String>, names: &[&str], ranked: bool, what: &str, flag: &str| {
                let found = match named {
                    Some(named) => headers
                        .iter()
                        .positions(|header| text::squash(header) == text::squash(named))
                        .collect_vec(),
                    None => names
                        .iter()
                        .flat_map(|name| {
                            headers
                                .iter()
                                .positions(move |header| plain(header) == *name)
                        })
                        .collect(),
                };
                match (found.as_slice(), named) {
                    ([], Some(named)) => {
                        Err(Error::input(format!("there is no column \"{named}\""))
                            .hint(format!("The columns are: {}.", headers.join(", "))))
                    }
                    ([_, _, ..], _) if !ranked => Err(ambiguous(what, flag, &found)),
                    _ => Ok(found.first().copied()),
                }
            };
        let status = find(&self.status, STATUS, false, "the status", "--status-column")?;
        let truth = |at: usize| {
            let says = |words: &[&str]| words.iter().any(|word| plain(&headers[at]).contains(word));
            let gone = says(&[
                "left",
                "leaver",
                "terminated",
                "suspended",
                "disabled",
                "inactive",
                "deactivated",
                "deleted",
            ]);
            (gone || says(&["active", "enabled", "employed", "status"])).then_some(if gone {
                Presence::Gone
            } else {
                Presence::Here
            })
        };
        Ok(Columns {
            addresses,
            status: status.map(|at| (at, truth(at))),
            end_date: find(
                &self.end_date,
                END_DATE,
                false,
                "the last day",
                "--end-date-column",
            )?,
            job: find(&self.job, JOB, true, "the job", "--job-column")?,
            group: find(&self.group, GROUP, true, "the group", "--group-column")?,
            kind: find(&None, KIND, true, "", "")?,
        })
    }

    /// What a status means, if it is known. `truth` is what "true" means in its column.
    pub fn presence(&self, status: &str, truth: Option<Presence>) -> Option<Presence> {
        let status = text::squash(status);
        let told = |words: [&str; 4]| {
            self.left
                .iter()
                .any(|word| words.contains(&text::squash(word).as_str()))
        };
        let truth = match (
            told(["true", "yes", "y", "1"]),
            told(["false", "no", "n", "0"]),
        ) {
            (true, _) => Some(Presence::Gone),
            (_, true) => Some(Presence::Here),
            _ => truth,
        };
        match status.as_str() {
            _ if self.left.iter().any(|word| text::squash(word) == status) => Some(Presence::Gone),
            "true" | "yes" | "y" | "1" => truth,
            "false" | "no" | "n" | "0" => truth.map(|truth| {
                if truth == Presence::Here {
                    Presence::Gone
                } else {
                    Presence::Here
                }
            }),
            "suspended" | "deprovisioned" | "deactivated" | "disabled" | "archived" | "deleted"
            | "inactive" | "terminated" | "left" | "leaver" | "former" | "resigned" | "retired"
            | "departed" | "offboarded" | "separated" => Some(Presence::Gone),
            "" | "active" | "enabled" | "employed" | "current" | "staged" | "provisioned"
            | "recovery" | "passwordexpired" | "passwordreset" | "lockedout" | "pending"
            | "pendinguseraction" | "onleave" | "leave" | "leaveofabsence" => Some(Presence::Here),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(header: &str) -> Result<Vec<usize>> {
        Layout::default()
            .columns(&header.split(',').map(String::from).collect_vec())
            .map(|columns| columns.addresses)
    }

    #[test]
    fn only_the_persons_own_address_is_taken() {
        assert_eq!(
            addresses("Manager Email,Recovery Email,Email Address [Required]").unwrap(),
            [2]
        );
        assert_eq!(
            addresses("Group Email [Required],Member Email").unwrap(),
            [1]
        );
        assert_eq!(
            addresses("userPrincipalName,mailNickname,mail").unwrap(),
            [2, 0]
        );
        assert_eq!(
            addresses("manager.email,user.login,user.secondEmail").unwrap(),
            [1]
        );
        assert_eq!(addresses("Email (manager),Corporate e-mail").unwrap(), [1]);
    }

    #[test]
    fn an_ambiguous_header_names_the_columns() {
        assert!(
            addresses("Email 1,Email 2")
                .unwrap_err()
                .message
                .contains("\"Email 1\" and \"Email 2\"")
        );
        assert!(
            addresses("Email,Status,Active")
                .unwrap_err()
                .full()
                .contains("--status-column")
        );
    }

    #[test]
    fn addresses_are_read_however_they_are_dressed() {
        for cell in [
            "Lee_M@Agency.example",
            "Lee <lee_m@agency.example>",
            "lee_m_agency.example#EXT#@acme.onmicrosoft.example",
        ] {
            assert_eq!(
                crate::roster::address(cell).unwrap(),
                "lee_m@agency.example"
            );
        }
        assert_eq!(crate::roster::address("a@x.example, b@x.example"), None);
    }
}
