//! Clients behind an HTTP proxy, which names one in each request's `X-Forwarded-For`.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

/// Each proxy adds its peer on the right, so what is left of the first stranger may be made up.
/// A proxy that names no address is taken for the client.
pub(super) fn client(proxy: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let entries = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let mut client = proxy;
    for hop in entries.map_while(address) {
        client = hop;
        if !proxies.iter().any(|network| network.contains(&hop)) {
            break;
        }
    }
    client
}

/// Some load balancers add the port.
fn address(entry: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(entry).ok()?.trim();
    let with_port = || text.parse::<SocketAddr>().ok().map(|socket| socket.ip());
    let bare = text.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    bare.or_else(with_port).map(|address| address.to_canonical())
}

#[cfg(test)]
mod tests {
    use axum::http::{HeaderMap, HeaderValue};

    #[test]
    fn the_client_is_the_rightmost_address_that_is_no_proxy() {
        for (lines, client) in [
            ("", "10.0.0.1"),
            ("192.0.2.1", "192.0.2.1"),
            ("127.0.0.1, 192.0.2.1,10.0.0.2", "192.0.2.1"),
            ("127.0.0.1\n192.0.2.1\n10.0.0.2", "192.0.2.1"),
            ("ñ, 192.0.2.1:4711", "192.0.2.1"),
            ("[2001:db8::1]:4711", "2001:db8::1"),
            ("2001:db8::1, ::ffff:10.0.0.2", "2001:db8::1"),
            ("10.0.0.3, 10.0.0.2", "10.0.0.3"),
            ("127.0.0.1, unknown, 10.0.0.2", "10.0.0.2"),
            ("127.0.0.1,", "10.0.0.1"),
        ] {
            let mut headers = HeaderMap::new();
            for line in lines.lines() {
                headers
                    .append("x-forwarded-for", HeaderValue::from_bytes(line.as_bytes()).unwrap());
            }
            let proxies = ["10.0.0.0/8".parse().unwrap()];
            let found = super::client([10, 0, 0, 1].into(), &headers, &proxies);
            assert_eq!(found.to_string(), client, "{lines}");
        }
    }
}
