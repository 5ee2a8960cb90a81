pub struct Headless;
pub async fn run(_: crate::app::Session, _: bool) -> crate::error::Result<()> {
    Ok(())
}
