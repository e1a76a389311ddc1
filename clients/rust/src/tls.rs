//! Whom a client trusts to be the gateway.

use std::{fmt, io, sync::Arc};

use sha2::{Digest, Sha256};
use tokio::net::TcpStream;
use tokio_rustls::{
    TlsConnector,
    client::TlsStream,
    rustls::{
        self, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
        WantsVerifier,
        client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms, ring},
        pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    },
};

/// How to tell a gateway's certificate from an impostor's.
///
/// ```
/// # use pampa_client::{Gateways, Tls};
/// // A gateway logs the fingerprint of its certificate when it starts.
/// let tls = Tls::fingerprint("9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08")?;
/// let gateways = Gateways { addresses: vec!["play.example.com:7666".into()], tls: Some(tls) };
/// # Ok::<(), pampa_client::TlsError>(())
/// ```
#[derive(Clone)]
pub struct Tls(TlsConnector);

/// Why there is nobody to trust.
#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("there is no certificate in PEM form")]
    NoCertificate,
    #[error("a fingerprint is a SHA-256 hash: 64 hexadecimal digits, with or without colons")]
    Fingerprint,
}

impl Tls {
    /// Trusts a certificate for the gateway's host that an authority in `pem` has signed.
    pub fn authority(pem: &[u8]) -> Result<Self, TlsError> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
        if roots.is_empty() {
            return Err(TlsError::NoCertificate);
        }
        Ok(Self(Arc::new(builder().with_root_certificates(roots).with_no_client_auth()).into()))
    }

    /// Trusts the one certificate that has this SHA-256 hash, whatever host it names.
    pub fn fingerprint(digits: &str) -> Result<Self, TlsError> {
        let mut hash = [0; 32];
        hex::decode_to_slice(digits.trim().replace(':', ""), &mut hash)
            .map_err(|_| TlsError::Fingerprint)?;
        Ok(Self::pinned(hash))
    }

    /// Trusts just the first certificate in `pem`, whatever host it names.
    pub fn certificate(pem: &[u8]) -> Result<Self, TlsError> {
        let certificate = CertificateDer::from_pem_slice(pem).or(Err(TlsError::NoCertificate))?;
        Ok(Self::pinned(Sha256::digest(certificate).into()))
    }

    fn pinned(hash: [u8; 32]) -> Self {
        let algorithms = provider().signature_verification_algorithms;
        let verifier = Arc::new(Pinned { hash, algorithms });
        let config = builder().dangerous().with_custom_certificate_verifier(verifier);
        Self(Arc::new(config.with_no_client_auth()).into())
    }

    /// Shakes hands on a socket that is connected to `address`, a host and port.
    pub async fn connect(
        &self,
        address: &str,
        socket: TcpStream,
    ) -> io::Result<TlsStream<TcpStream>> {
        let host = address.rsplit_once(':').map_or(address, |(host, _port)| host);
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
        self.0.connect(name.map_err(io::Error::other)?, socket).await
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tls")
    }
}

fn builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(Arc::new(provider()))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
}

#[expect(deprecated, reason = "NATS and the database use ring, and two providers would clash")]
fn provider() -> CryptoProvider {
    ring::default_provider()
}

#[derive(Debug)]
struct Pinned {
    hash: [u8; 32],
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if Sha256::digest(certificate)[..] != self.hash {
            return Err(rustls::Error::General("the certificate has another fingerprint".into()));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
