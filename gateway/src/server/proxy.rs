//! The PROXY protocol, by which a proxy says whose connection this is.

use std::{io, net::IpAddr};

use ppp::{v1, v2};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    net::TcpStream,
};

/// The shortest header of either version is `PROXY UNKNOWN` and a line end.
const SHORTEST: usize = 15;
const LONGEST_TEXT: usize = 107;
/// Room for the addresses and the extensions that proxies add.
const LONGEST_BODY: usize = 2048;

/// Whether a header comes first, and not HTTP or TLS. It takes nothing from the socket.
pub(super) async fn has_proxy_header(socket: &TcpStream) -> io::Result<bool> {
    let mut start = [0; SHORTEST];
    let count = socket.peek(&mut start).await?;
    let starts: [&[u8]; 3] = [b"PROXY TCP", b"PROXY UNKNOWN", v2::PROTOCOL_PREFIX];
    // Only as far as it has come, so a header that comes in pieces is still a header.
    Ok(starts.iter().any(|known| known.iter().zip(&start[..count]).all(|(a, b)| a == b)))
}

/// Reads a header of version 1 or 2 and not a byte more, and returns the client's address.
///
/// It is `None` where the proxy speaks for itself, as in a health check.
pub async fn read_proxy_header(
    stream: &mut (impl AsyncRead + Unpin),
) -> io::Result<Option<IpAddr>> {
    let invalid = || io::Error::new(io::ErrorKind::InvalidData, "no valid PROXY header");
    let mut header = vec![0; SHORTEST];
    stream.read_exact(&mut header).await?;
    if header.starts_with(b"PROXY ") {
        while !header.ends_with(b"\n") && header.len() < LONGEST_TEXT {
            header.push(stream.read_u8().await?);
        }
        return Ok(match v1::Header::try_from(&header[..]).map_err(|_| invalid())?.addresses {
            v1::Addresses::Tcp4(ends) => Some(ends.source_address.into()),
            v1::Addresses::Tcp6(ends) => Some(ends.source_address.into()),
            v1::Addresses::Unknown => None,
        });
    }
    if !header.starts_with(v2::PROTOCOL_PREFIX) {
        return Err(invalid());
    }
    header.push(stream.read_u8().await?);
    let body = usize::from(u16::from_be_bytes([header[14], header[15]]));
    if body > LONGEST_BODY {
        return Err(invalid());
    }
    header.resize(16 + body, 0);
    stream.read_exact(&mut header[16..]).await?;
    let header = v2::Header::try_from(&header[..]).map_err(|_| invalid())?;
    Ok(match (header.command, header.addresses) {
        (v2::Command::Proxy, v2::Addresses::IPv4(ends)) => Some(ends.source_address.into()),
        (v2::Command::Proxy, v2::Addresses::IPv6(ends)) => Some(ends.source_address.into()),
        _ => None,
    })
}
