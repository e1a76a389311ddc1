//! The certificate that players are shown.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use rcgen::{CertificateParams, KeyPair};
use sha2::{Digest, Sha256};
use tokio::{net::TcpStream, sync::watch, task::spawn_blocking, time::sleep};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self, ServerConfig,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
    server::TlsStream,
};

use crate::{TlsMode, last_error::LastError};

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

/// Why there is no certificate to show.
#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    /// It is missing, or not readable.
    #[error("reading {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// The file is damaged, or is the key.
    #[error("--tls-cert holds no certificate in PEM form")]
    NoCertificate,
    /// The file is damaged, is the certificate, or is locked with a passphrase.
    #[error("--tls-key holds no unencrypted private key in PEM form")]
    NoKey,
    /// The key is not the certificate's, or is of a kind that is not supported.
    #[error("the certificate and key cannot be used: {0}")]
    Unusable(rustls::Error),
}

#[derive(Clone)]
pub(super) struct Tls {
    /// Absent until the self-signed certificate has come from the database.
    current: watch::Sender<Option<Shown>>,
    files: Option<[PathBuf; 2]>,
}

struct Shown {
    acceptor: TlsAcceptor,
    /// The certificates and the key that it was made of.
    pem: [String; 2],
}

impl Tls {
    pub fn new(mode: &TlsMode) -> Result<Self, TlsError> {
        let mut tls = Self { current: watch::Sender::default(), files: None };
        if let TlsMode::Files { certificate, key } = mode {
            tls.files = Some([certificate.clone(), key.clone()]);
            tls.reload()?;
        }
        Ok(tls)
    }

    pub fn use_self_signed(&self, pem: &str) -> Result<(), TlsError> {
        if let Some(fingerprint) = self.show([pem.to_owned(), pem.to_owned()])? {
            tracing::warn!(fingerprint, "using a self-signed certificate until given --tls-cert");
        }
        Ok(())
    }

    pub async fn accept(&self, socket: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let mut current = self.current.subscribe();
        let shown = current.wait_for(Option::is_some).await.ok();
        let acceptor = shown.and_then(|shown| Some(shown.as_ref()?.acceptor.clone()));
        acceptor.ok_or(io::ErrorKind::NotConnected)?.accept(socket).await
    }

    /// Files that are half written, or do not match yet, leave the last good certificate in use.
    pub async fn follow_files(self) {
        let mut last_error = LastError::default();
        while self.files.is_some() {
            sleep(RELOAD_INTERVAL).await;
            let tls = self.clone();
            match spawn_blocking(move || tls.reload()).await {
                Ok(Err(cause)) if last_error.is_new(&cause) => {
                    tracing::warn!(%cause, "keeping the last good certificate");
                }
                Ok(Ok(())) => _ = last_error.clear(),
                _ => {}
            }
        }
    }

    fn reload(&self) -> Result<(), TlsError> {
        let Some([certificate, key]) = &self.files else { return Ok(()) };
        if let Some(fingerprint) = self.show([read(certificate)?, read(key)?])? {
            tracing::info!(fingerprint, "loaded the certificate");
        }
        Ok(())
    }

    /// Returns the certificate's SHA-256 fingerprint, unless it was in use already.
    fn show(&self, pem: [String; 2]) -> Result<Option<String>, TlsError> {
        if self.current.borrow().as_ref().is_some_and(|shown| shown.pem == pem) {
            return Ok(None);
        }
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem[0].as_bytes()).collect();
        let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or(TlsError::NoCertificate)?;
        let key = PrivateKeyDer::from_pem_slice(pem[1].as_bytes()).or(Err(TlsError::NoKey))?;
        let fingerprint = hex::encode(Sha256::digest(&chain[0]));
        #[expect(deprecated, reason = "NATS and the database use ring, and two providers clash")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(TlsError::Unusable)?;
        self.current.send_replace(Some(Shown { acceptor: Arc::new(config).into(), pem }));
        Ok(Some(fingerprint))
    }
}

/// A new certificate and its key, as one PEM text.
pub(super) fn self_signed() -> String {
    // A handshake with P-256 costs a fraction of one with rcgen's default, P-384.
    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).expect("ring has P-256");
    let made = CertificateParams::new(["localhost".to_owned()]).and_then(|p| p.self_signed(&key));
    made.expect("the name is valid").pem() + &key.serialize_pem()
}

fn read(path: &Path) -> Result<String, TlsError> {
    let bytes = std::fs::read(path).map_err(|cause| TlsError::File { path: path.into(), cause })?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
