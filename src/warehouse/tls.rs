//! TLS for Postgres: the system's roots and any others, directly or through a tunnel.

use std::path::Path;
use std::sync::Arc;

use reqwest::Url;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, SignatureScheme};
use rustls_platform_verifier::Verifier;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};
use crate::files::cannot_read;
use crate::http;

fn authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let certificates: Vec<_> = read.map_err(|error| cannot_read(path, error))?;
    if certificates.is_empty() {
        return Err(cannot_read(path, "it has no certificate in PEM"));
    }
    Ok(certificates)
}

pub fn connector(address: &Url, ca: Option<&Path>) -> Result<MakeRustlsConnect> {
    let unusable = |error: rustls::Error| Error::unfinished(format!("cannot set up TLS: {error}"));
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(unusable)?;
    let signatures = provider.signature_verification_algorithms;
    let with_roots = |path| {
        Verifier::new_with_extra_roots(authorities(path)?, provider.clone()).map_err(unusable)
    };
    let verifier: Arc<dyn ServerCertVerifier> = match (ca, http::is_loopback(address)) {
        (ca, true) => Arc::new(OnLoopback {
            chain: ca.map(with_roots).transpose()?,
            signatures,
        }),
        (Some(path), false) => Arc::new(with_roots(path)?),
        (None, false) => Arc::new(Verifier::new(provider.clone()).map_err(unusable)?),
    };
    Ok(MakeRustlsConnect::new(
        builder
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_no_client_auth(),
    ))
}

/// Whether a connection failed because the server's certificate is not trusted.
pub fn is_distrusted(error: &tokio_postgres::Error) -> bool {
    let refusal = std::error::Error::source(error)
        .and_then(|cause| cause.downcast_ref::<std::io::Error>())
        .and_then(std::io::Error::get_ref)
        .and_then(|cause| cause.downcast_ref::<rustls::Error>());
    matches!(refusal, Some(rustls::Error::InvalidCertificate(_)))
}

/// A server on this machine often has a certificate that it signed itself, and its TLS is still
/// better than plain text. One behind a tunnel has a certificate for its own name. So the name is
/// never checked, and the chain only if authorities were given.
#[derive(Debug)]
struct OnLoopback {
    chain: Option<Verifier>,
    signatures: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for OnLoopback {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(verifier) = &self.chain else {
            return Ok(ServerCertVerified::assertion());
        };
        match verifier.verify_server_cert(certificate, chain, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(ServerCertVerified::assertion()),
            other => other,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.signatures)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.signatures)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.signatures.supported_schemes()
    }
}
