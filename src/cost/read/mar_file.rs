//! One export of `incremental_mar`, summed as it is read. Memory grows with the tables and months,
//! never with the rows.

use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use jiff::civil::Date;

use crate::cost::month::Month;
use crate::cost::stream::Stream;
use crate::cost::usage::{Kind, Meter, TableMeter, TableName, Usage};
use crate::error::{Error, Result};
use crate::table::values::DayOrder;
use crate::table::{DESTINATION_COLUMNS, NAME_COLUMNS, NAMELESS, Table};

/// How many spellings of a date are remembered, so that each is parsed once.
const MOST_CACHED_DAYS: usize = 50_000;

/// The file in which each digest was last seen.
pub type SeenDigests = HashMap<u64, PathBuf>;

/// Positions in a row.
struct Columns {
    destination: usize,
    day: usize,
    rows: usize,
    free_type: usize,
    /// Those of [`NAME_COLUMNS`] that the file has.
    connection_names: Vec<usize>,
    schema: Option<usize>,
    table: Option<usize>,
    sync_type: Option<usize>,
}

impl Columns {
    fn of(file: &Table) -> Result<Self> {
        Ok(Self {
            destination: file.require(&DESTINATION_COLUMNS)?,
            day: file.require(&["measured_date"])?,
            rows: file.require(&["incremental_rows"])?,
            free_type: file.require(&["free_type"])?,
            connection_names: Self::connection_names(file)?,
            schema: file.column(&["schema_name"])?,
            table: file.column(&["table_name"])?,
            sync_type: file.column(&["sync_type"])?,
        })
    }

    fn connection_names(file: &Table) -> Result<Vec<usize>> {
        file.require(&NAME_COLUMNS)?;
        NAME_COLUMNS
            .iter()
            .filter_map(|name| file.column(&[name]).transpose())
            .collect()
    }

    /// The column that names the current row's connection.
    fn connection(&self, file: &Table) -> Option<usize> {
        let mut columns = self.connection_names.iter().copied();
        columns.find(|column| !file.bytes(*column).is_empty())
    }
}

/// One connection's rows on one day, in any order, by which they are known in a second file.
#[derive(Clone, Copy, Default)]
struct DayDigest {
    /// Of the rows with their counts. Zero for a day without rows.
    rows: u64,
    /// Of which tables and types there are rows for, whatever their counts.
    keys: u64,
}

fn digest(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

struct ConnectionMonth {
    month: Month,
    stream: Stream,
    /// By day of the month, from 0. Empty unless there are other files to compare with.
    digests: Vec<DayDigest>,
}

struct TableMonth {
    month: Month,
    /// A position in [`Totals::connections`].
    connection: usize,
    rows: Box<TableMeter>,
}

struct TableTotals {
    stream: Stream,
    name: TableName,
    key_digest: u64,
    months: Vec<TableMonth>,
}

/// What one file adds up to.
#[derive(Default)]
struct Totals {
    connections: Vec<ConnectionMonth>,
    connection_positions: HashMap<(Month, Stream), usize>,
    tables: Vec<TableTotals>,
    /// By the bytes of the destination, connection, schema and table, so that a row of a
    /// known table needs no decoding.
    table_positions: HashMap<Vec<u8>, usize>,
    /// The current row's key in `table_positions`. It is kept so that a row allocates nothing.
    key: Vec<u8>,
}

impl Totals {
    /// The position of a connection's month, which is added if it is new.
    fn connection_position(&mut self, month: Month, stream: Stream) -> usize {
        let key = (month, stream.clone());
        if let Some(position) = self.connection_positions.get(&key) {
            return *position;
        }
        let position = self.connections.len();
        self.connection_positions.insert(key, position);
        self.connections.push(ConnectionMonth {
            month,
            stream,
            digests: Vec::new(),
        });
        position
    }

    /// The position of the current row's table, which is added if it is new.
    fn table_position(&mut self, file: &Table, columns: &Columns) -> Result<usize> {
        let connection_column = columns.connection(file);
        self.key.clear();
        for column in [
            Some(columns.destination),
            connection_column,
            columns.schema,
            columns.table,
        ] {
            self.key.extend_from_slice(file.bytes(column));
            // No UTF-8 text holds this byte.
            self.key.push(0xff);
        }
        if let Some(position) = self.table_positions.get(&self.key) {
            return Ok(*position);
        }

        let connection = match connection_column {
            Some(column) => file.text(column)?,
            None => NAMELESS,
        };
        let stream = Stream {
            destination: file.required_text(columns.destination)?.into(),
            connection: connection.to_owned(),
        };
        let table = TableTotals {
            stream,
            name: TableName {
                schema: file.text(columns.schema)?.into(),
                name: file.text(columns.table)?.into(),
            },
            key_digest: digest(&self.key),
            months: Vec::new(),
        };
        let position = self.tables.len();
        self.table_positions.insert(self.key.clone(), position);
        self.tables.push(table);
        Ok(position)
    }

    /// The position of a month among a table's, which is added if it is new.
    fn month_position(&mut self, table: usize, month: Month) -> usize {
        let known = &self.tables[table].months;
        if let Some(position) = known.iter().rposition(|known| known.month == month) {
            return position;
        }
        let connection = self.connection_position(month, self.tables[table].stream.clone());
        let months = &mut self.tables[table].months;
        months.push(TableMonth {
            month,
            connection,
            rows: Box::default(),
        });
        months.len() - 1
    }

    /// Refuses a day whose very rows an earlier file has too. Returns a warning for the first day
    /// on which an earlier file has other counts for the same tables.
    fn check_overlap(&self, path: &Path, seen: &mut SeenDigests) -> Result<Option<String>> {
        let mut warning = None;
        for connection in &self.connections {
            let name = &connection.stream.connection;
            let month = connection.month;
            for (day, digest) in (1..).zip(&connection.digests) {
                if digest.rows == 0 {
                    continue;
                }
                let with_same_tables = seen.insert(digest.keys, path.into());
                let with_same_rows = seen.insert(digest.rows, path.into());
                if let Some(other) = with_same_rows {
                    let message = format!(
                        "{} and {} hold the same rows for {name} on {month}-{day:02}",
                        other.display(),
                        path.display()
                    );
                    return Err(Error::input(message)
                        .hint("They would be counted twice. Keep one export of each period."));
                }
                if let Some(other) = with_same_tables
                    && warning.is_none()
                {
                    warning = Some(format!(
                        "{} and {} both have rows for the same tables of {name} on \
                         {month}-{day:02}. They are added up; if one corrects the other, remove \
                         the older",
                        other.display(),
                        path.display()
                    ));
                }
            }
        }
        Ok(warning)
    }

    fn add_to(self, usage: &mut Usage) {
        for table in self.tables {
            for TableMonth { month, rows, .. } in table.months {
                let meter = usage.meter(month, table.stream.clone());
                meter.add(table.name.clone(), rows);
            }
        }
    }
}

/// Adds a file's rows to `usage`. `seen` is `None` for the only file, which can overlap no other.
pub fn read_mar(
    file: &mut Table,
    dates: Option<DayOrder>,
    usage: &mut Usage,
    seen: Option<&mut SeenDigests>,
) -> Result<()> {
    let columns = Columns::of(file)?;
    let mut totals = Totals::default();
    let mut cached_days: HashMap<Vec<u8>, Date> = HashMap::default();
    while file.next_row()? {
        let day = match cached_days.get(file.bytes(columns.day)).copied() {
            Some(day) => day,
            None if file.passes_over_remark() => continue,
            None => {
                let day = file.day(columns.day, dates)?;
                usage.saw(day);
                if cached_days.len() < MOST_CACHED_DAYS {
                    cached_days.insert(file.bytes(columns.day).to_vec(), day);
                }
                day
            }
        };
        let table = totals.table_position(file, &columns)?;
        let month = totals.month_position(table, Month::of(day));
        let table = &mut totals.tables[table];
        let month = &mut table.months[month];
        let free_type = file.bytes(columns.free_type);
        let rows = file.whole_number(columns.rows)?;
        month.rows.add(day, Kind::of(free_type), rows);
        if seen.is_some() {
            let day_index = day.day() as usize - 1;
            let sync_type = file.bytes(columns.sync_type);
            let key = digest((table.key_digest, day, free_type, sync_type));
            let digests = &mut totals.connections[month.connection].digests;
            digests.resize(Meter::DAYS, DayDigest::default());
            let sum = &mut digests[day_index];
            sum.keys = sum.keys.wrapping_add(key);
            sum.rows = sum.rows.wrapping_add(digest((key, rows)));
        }
    }

    if let Some(seen) = seen
        && let Some(warning) = totals.check_overlap(file.path(), seen)?
    {
        usage.warnings.push(warning);
    }
    totals.add_to(usage);
    Ok(())
}
