//! Whom an exporter trusts, and how it proves itself, in the forms that its two transports take.

use std::sync::Arc;

use tokio_rustls::rustls::{
    RootCertStore,
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use tonic::transport::{self, ClientTlsConfig, Identity};
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::variables::{Signal, Variables};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// It holds the contents of PEM files.
pub(super) struct Trust {
    /// In place of the system's.
    authorities: Option<Vec<u8>>,
    /// A certificate chain and its key.
    identity: Option<(Vec<u8>, Vec<u8>)>,
}

impl Trust {
    /// Checks the files here, as the libraries would fail each handshake in silence, or panic.
    pub fn read(signal: Signal, variables: &Variables) -> Result<Self, String> {
        let fault =
            |option, cause: &str| format!("{}: {cause}", signal.variable(variables, option));
        let file = |option| {
            let Some(path) = variables.text(&signal.variable(variables, option)) else {
                return Ok(None);
            };
            match std::fs::read(path) {
                Ok(pem) => Ok(Some(pem.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&pem).to_vec())),
                Err(cause) => Err(fault(option, &format!("reading {path}: {cause}"))),
            }
        };
        let authorities = file("CERTIFICATE")?;
        if let Some(pem) = &authorities
            && RootCertStore::empty().add_parsable_certificates(certificates(pem)).0 == 0
        {
            return Err(fault("CERTIFICATE", "the file holds no certificate in PEM"));
        }
        let mismatch = "it needs a client certificate and the key that matches, both in PEM";
        let identity = match (file("CLIENT_CERTIFICATE")?, file("CLIENT_KEY")?) {
            (None, None) => None,
            (Some(chain), Some(key)) if is_key_of(&key, &chain) => Some((chain, key)),
            (_, Some(_)) => return Err(fault("CLIENT_KEY", mismatch)),
            (Some(_), None) => return Err(fault("CLIENT_CERTIFICATE", mismatch)),
        };
        Ok(Self { authorities, identity })
    }

    pub fn for_grpc(self) -> ClientTlsConfig {
        let config = ClientTlsConfig::new();
        let config = match self.authorities {
            Some(pem) => config.ca_certificate(transport::Certificate::from_pem(pem)),
            None => config.with_enabled_roots(),
        };
        match self.identity {
            Some((chain, key)) => config.identity(Identity::from_pem(chain, key)),
            None => config,
        }
    }

    pub fn for_http(self) -> TlsConfig {
        let convert = |all: Vec<CertificateDer>| -> Vec<Certificate<'static>> {
            all.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
        };
        let authorities = match self.authorities {
            Some(pem) => certificates(&pem),
            None => rustls_native_certs::load_native_certs().certs,
        };
        let identity = self.identity.and_then(|(chain, key)| {
            let key = PrivateKey::from_pem(&key).ok()?;
            Some(ClientCert::new_with_certs(&convert(certificates(&chain)), key))
        });
        TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider()))
            .root_certs(RootCerts::new_with_certs(&convert(authorities)))
            .client_cert(identity)
            .build()
    }
}

/// What every HTTP client of Pampa's trusts unless it is told otherwise: the system's authorities.
pub fn system_trust() -> TlsConfig {
    Trust { authorities: None, identity: None }.for_http()
}

fn certificates(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).map_while(Result::ok).collect()
}

fn is_key_of(key: &[u8], chain: &[u8]) -> bool {
    PrivateKeyDer::from_pem_slice(key)
        .is_ok_and(|key| CertifiedKey::from_der(certificates(chain), key, &provider()).is_ok())
}

#[expect(deprecated, reason = "NATS and the database use ring, and two providers clash")]
fn provider() -> CryptoProvider {
    ring::default_provider()
}
