//! Whom an exporter trusts, and how it proves itself, in the forms that its two transports take.

use std::sync::Arc;

use tokio_rustls::rustls::{
    RootCertStore,
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use tonic::transport::{self, ClientTlsConfig};
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::{
    destination::Signal,
    variables::{Variables, Warning},
};

pub(super) struct Trust {
    /// In place of the system's.
    authorities: Option<PemFile>,
    /// A certificate chain and its key.
    identity: Option<(PemFile, PemFile)>,
}

struct PemFile {
    variable: String,
    bytes: Vec<u8>,
}

impl Trust {
    /// Checks the files here, as the libraries would fail each handshake in silence, or panic.
    pub fn read(signal: Signal, variables: &Variables) -> Result<Self, Warning> {
        let file = |option| {
            let variable = signal.variable(variables, option);
            let Some(path) = variables.text(&variable) else { return Ok(None) };
            match std::fs::read(path) {
                Ok(bytes) => Ok(Some(PemFile::new(variable, &bytes))),
                Err(cause) => Err(signal.unusable(&variable, format!("reading {path}: {cause}"))),
            }
        };
        let authorities = file("CERTIFICATE")?;
        if let Some(file) = &authorities
            && RootCertStore::empty().add_parsable_certificates(file.certificates()).0 == 0
        {
            return Err(signal.unusable(&file.variable, "the file holds no certificate in PEM"));
        }
        let identity = match (file("CLIENT_CERTIFICATE")?, file("CLIENT_KEY")?) {
            (None, None) => None,
            (Some(chain), Some(key)) if key.is_key_of(&chain) => Some((chain, key)),
            (_, Some(file)) | (Some(file), None) => {
                let cause = "it needs a client certificate and the key that matches, both in PEM";
                return Err(signal.unusable(&file.variable, cause));
            }
        };
        Ok(Self { authorities, identity })
    }

    pub fn for_grpc(self) -> ClientTlsConfig {
        let config = match self.authorities {
            Some(file) => {
                ClientTlsConfig::new().ca_certificate(transport::Certificate::from_pem(file.bytes))
            }
            None => ClientTlsConfig::new().with_enabled_roots(),
        };
        match self.identity {
            Some((chain, key)) => {
                config.identity(transport::Identity::from_pem(chain.bytes, key.bytes))
            }
            None => config,
        }
    }

    pub fn for_http(self) -> TlsConfig {
        let convert = |all: Vec<CertificateDer>| -> Vec<Certificate<'static>> {
            all.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
        };
        let authorities = match self.authorities {
            Some(file) => file.certificates(),
            None => rustls_native_certs::load_native_certs().certs,
        };
        let identity = self.identity.and_then(|(chain, key)| {
            let key = PrivateKey::from_pem(&key.bytes).ok()?;
            Some(ClientCert::new_with_certs(&convert(chain.certificates()), key))
        });
        TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider()))
            .root_certs(RootCerts::new_with_certs(&convert(authorities)))
            .client_cert(identity)
            .build()
    }
}

impl PemFile {
    fn new(variable: String, bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).to_vec();
        Self { variable, bytes }
    }

    fn certificates(&self) -> Vec<CertificateDer<'static>> {
        CertificateDer::pem_slice_iter(&self.bytes).map_while(Result::ok).collect()
    }

    fn is_key_of(&self, chain: &Self) -> bool {
        PrivateKeyDer::from_pem_slice(&self.bytes)
            .is_ok_and(|key| CertifiedKey::from_der(chain.certificates(), key, &provider()).is_ok())
    }
}

#[expect(deprecated, reason = "NATS and the database use ring, and two providers clash")]
fn provider() -> CryptoProvider {
    ring::default_provider()
}
