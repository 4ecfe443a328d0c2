//! The environment variables, read once.

use crate::error::Place;
use std::sync::LazyLock;

#[derive(Debug, Default, PartialEq)]
pub struct Settings {
    /// The variable that names a device type, and its value in lower case.
    pub device_type: Option<(&'static str, String)>,
    pub device_number: Option<usize>,
    pub cores: Option<usize>,
    pub notify: bool,
    pub time: bool,
    /// Default gangs, workers and vector length; zero where there is none.
    pub dimensions: [i64; 3],
}

pub fn get() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        let variable = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        Settings::read(variable).unwrap_or_else(|problem| fail!(Place::Nowhere, "{problem}"))
    });
    &SETTINGS
}

const NOTIFY: [&str; 5] =
    ["GANGWAY_NOTIFY", "NVCOMPILER_ACC_NOTIFY", "NV_ACC_NOTIFY", "PGI_ACC_NOTIFY", "GOMP_DEBUG"];
const TIME: [&str; 4] = ["GANGWAY_TIME", "NVCOMPILER_ACC_TIME", "NV_ACC_TIME", "PGI_ACC_TIME"];

impl Settings {
    fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let first = |names: &[&'static str]| {
            names.iter().find_map(|&name| {
                let value = variable(name)?.trim().to_lowercase();
                (!value.is_empty()).then_some((name, value))
            })
        };
        let switch = |names| {
            first(names).is_some_and(|(_, value)| !matches!(&*value, "0" | "no" | "off" | "false"))
        };
        let number = |name, least: u16| {
            let parse = |(_, value): (_, String)| match value.parse::<u16>() {
                Ok(number) if number >= least => Ok(usize::from(number)),
                _ => Err(format!("{name} is '{value}'; it must be a number from {least} to 65535")),
            };
            first(&[name]).map(parse).transpose()
        };
        Ok(Self {
            device_type: first(&["GANGWAY_DEVICE", "ACC_DEVICE_TYPE"]),
            device_number: number("ACC_DEVICE_NUM", 0)?,
            cores: number("ACC_NUM_CORES", 1)?,
            notify: switch(&NOTIFY),
            time: switch(&TIME),
            dimensions: match first(&["GOMP_OPENACC_DIM"]) {
                Some((name, value)) => dimensions(&value).ok_or_else(|| {
                    format!("{name} is '{value}'; write gangs:workers:vector, such as 512::128")
                })?,
                None => [0; 3],
            },
        })
    }
}

fn dimensions(text: &str) -> Option<[i64; 3]> {
    let mut sizes = [0; 3];
    for (index, part) in text.split(':').enumerate() {
        *sizes.get_mut(index)? = match part.trim() {
            "" | "-" => 0,
            number => number.parse::<u32>().ok()?.into(),
        };
    }
    Some(sizes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Result<Settings, String> {
        Settings::read(|name| Some(variables.iter().find(|pair| pair.0 == name)?.1.to_owned()))
    }

    #[test]
    fn our_own_names_win_over_aliases() {
        let settings = read(&[
            ("ACC_DEVICE_TYPE", "host"),
            ("GANGWAY_DEVICE", " NVIDIA "),
            ("GANGWAY_NOTIFY", "0"),
            ("NV_ACC_NOTIFY", "3"),
            ("PGI_ACC_TIME", "1"),
            ("GOMP_OPENACC_DIM", "512::128"),
        ]);
        let expected = Settings {
            device_type: Some(("GANGWAY_DEVICE", "nvidia".into())),
            time: true,
            dimensions: [512, 0, 128],
            ..Settings::default()
        };
        assert_eq!(settings, Ok(expected));
    }

    #[test]
    fn a_bad_value_names_its_variable() {
        for pair in
            [("ACC_NUM_CORES", "0"), ("ACC_DEVICE_NUM", "x"), ("GOMP_OPENACC_DIM", "1:2:3:4")]
        {
            assert!(read(&[pair]).unwrap_err().starts_with(pair.0));
        }
    }
}
