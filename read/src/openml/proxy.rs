//! Which proxy the environment names for a URL.

use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

/// The variable for the URL's own scheme comes first, as in curl. SOCKS is not spoken, so such a proxy is passed over.
pub fn for_url(url: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<Proxy> {
    let either_case = |name: &str| [name.to_uppercase(), name.to_lowercase()].map(|name| variable(&name));
    let names = [&format!("{}_proxy", url.scheme_str()?), "all_proxy", "https_proxy", "http_proxy"];
    let mut proxies = names.into_iter().flat_map(either_case).filter_map(|address| Proxy::new(&address?).ok());
    let found = proxies.find(|proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https))?;

    // Only the builder takes exceptions.
    let mut proxy = Proxy::builder(found.protocol()).host(found.host()).port(found.port());
    if let Some(username) = found.username() {
        proxy = proxy.username(username);
    }
    if let Some(password) = found.password() {
        proxy = proxy.password(password);
    }
    let exceptions = either_case("no_proxy").into_iter().flatten().next().unwrap_or_default();
    exceptions
        .split(',')
        .map(str::trim)
        .filter(|host| !host.is_empty())
        .fold(proxy, |proxy, host| proxy.no_proxy(host))
        .build()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(variables: &[(&str, &str)]) -> Option<Proxy> {
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        for_url(&Uri::from_static("https://data.example/api"), variable)
    }

    #[test]
    fn socks_does_not_hide_a_working_proxy() {
        let socks = ("ALL_PROXY", "socks5://socks.example:1080");
        let proxy = chosen(&[socks, ("https_proxy", "http://ann:p%40ss@web.example:3128")]).unwrap();
        assert_eq!((proxy.host(), proxy.port(), proxy.password()), ("web.example", 3128, Some("p@ss")));
        assert!(chosen(&[socks]).is_none());
    }

    #[test]
    fn the_scheme_has_its_own_variable_and_exceptions_hold() {
        let variables =
            [("ALL_PROXY", "all.example"), ("HTTPS_PROXY", "web.example"), ("NO_PROXY", "a.example, b.example")];
        let proxy = chosen(&variables).unwrap();
        assert_eq!(proxy.host(), "web.example");
        assert!(proxy.is_no_proxy(&Uri::from_static("https://b.example/")));
        assert!(!proxy.is_no_proxy(&Uri::from_static("https://data.example/")));
    }
}
