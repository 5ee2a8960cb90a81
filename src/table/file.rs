//! From a path to its text, and the names of the formats that are not read.

use std::fs::File;
use std::io::{
    BufRead, BufReader, Read, {self},
};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use tempfile::TempDir;

use crate::error::Result;
use crate::files::cannot_read;

const GZIP: &[u8] = b"\x1f\x8b";
const AS_CSV: &str = "Export the table as CSV with a header, or as JSON lines.";
const UNPACK: &str = "Unpack it first. Only gzip is read as it is.";
/// How each begins, what it is, and the way out.
const NOT_READ: [(&[u8], &str, &str); 9] = [
    (b"PAR1", "Parquet", AS_CSV),
    (b"Obj\x01", "Avro", AS_CSV),
    (b"ORC\x11", "ORC", AS_CSV),
    (b"%PDF", "PDF", AS_CSV),
    (
        b"\xd0\xcf\x11\xe0",
        "an old or a password-protected Excel workbook",
        "Save it as XLSX or CSV.",
    ),
    (
        b"PK\x03\x04",
        "a ZIP archive, or a spreadsheet that is not named .xlsx",
        "Unpack it, or save it as XLSX or CSV.",
    ),
    (b"\x28\xb5\x2f\xfd", "Zstandard", UNPACK),
    (b"BZh9", "bzip2", UNPACK),
    (b"\xfd7zXZ", "xz", UNPACK),
];

/// A file's text as a stream.
pub fn open_text(path: &Path) -> Result<Box<dyn Read>> {
    let unreadable = |error| cannot_read(path, error);
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    let start = file.fill_buf().map_err(unreadable)?;
    if let Some((_, format, way_out)) = NOT_READ.iter().find(|(magic, ..)| start.starts_with(magic))
    {
        return Err(cannot_read(path, format!("it is {format}, which is not read")).hint(way_out));
    }
    let bytes: Box<dyn Read> = if start.starts_with(GZIP) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    Ok(Box::new(
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes),
    ))
}

/// A path that can be opened more than once: for a pipe, that of a copy.
pub struct Rereadable {
    pub path: PathBuf,
    _folder: Option<TempDir>,
}

impl Rereadable {
    pub fn of(path: &Path) -> Result<Self> {
        if path.is_file() || path.is_dir() {
            return Ok(Self {
                path: path.into(),
                _folder: None,
            });
        }
        let copy = || -> io::Result<Self> {
            let mut pipe = File::open(path)?;
            let folder = TempDir::new()?;
            let path = folder.path().join(path.file_name().unwrap_or_default());
            io::copy(&mut pipe, &mut File::create(&path)?)?;
            Ok(Self {
                path,
                _folder: Some(folder),
            })
        };
        copy().map_err(|error| cannot_read(path, error))
    }
}
