//! Points in time. The only module that uses `chrono`.

use std::{fmt, str::FromStr};

use chrono::{
    DateTime, Datelike, FixedOffset, Local, NaiveDate, NaiveTime, SecondsFormat, SubsecRound, TimeDelta, TimeZone, Utc,
};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, Visitor},
};

/// An instant, kept to the millisecond and printed as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(DateTime<Utc>);

impl Timestamp {
    pub fn now() -> Self {
        Self::from_millis(Utc::now().timestamp_millis()).unwrap_or_default()
    }

    pub fn from_millis(millis: i64) -> Option<Self> {
        DateTime::from_timestamp_millis(millis).map(Self)
    }

    pub fn millis(self) -> i64 {
        self.0.timestamp_millis()
    }

    /// Reads a time as a person types it: RFC 3339, a span back from now such as `2h`, `today`, `yesterday` or a
    /// date, each of the last three with or without a time of day. Without an offset it is local time.
    pub fn parse_typed(text: &str) -> Result<Self, String> {
        typed(text, Utc::now().with_timezone(&Local), NaiveTime::MIN)
    }

    /// The same for the end of a period, where a day means all of it.
    pub fn parse_typed_end(text: &str) -> Result<Self, String> {
        typed(text, Utc::now().with_timezone(&Local), NaiveTime::MIN - TimeDelta::milliseconds(1))
    }

    pub fn local(self) -> LocalTime {
        LocalTime(self.0.with_timezone(&Local).fixed_offset())
    }
}

/// An instant on the local clock, printed as `2027-01-02 14:42:07`.
#[derive(Clone, Copy, Debug)]
pub struct LocalTime(DateTime<FixedOffset>);

impl LocalTime {
    /// How far the clock is ahead of UTC.
    pub fn offset_seconds(self) -> i32 {
        self.0.offset().local_minus_utc()
    }

    /// The clock's reading, as seconds since it showed the start of 1970.
    pub fn seconds(self) -> i64 {
        self.0.timestamp() + i64::from(self.offset_seconds())
    }

    /// As in `Jan  2 14:42:07`, which is how the local syslog socket takes it.
    pub fn for_syslog(self) -> String {
        self.0.format("%b %e %H:%M:%S").to_string()
    }

    /// As in `UTC+01:00`.
    pub fn zone(self) -> String {
        if self.offset_seconds() == 0 { "UTC".into() } else { format!("UTC{}", self.0.offset()) }
    }
}

impl fmt::Display for LocalTime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.naive_local().trunc_subsecs(0).fmt(out)
    }
}

const DATE_FORMATS: &[&str] =
    &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%B %d %Y", "%B %d, %Y", "%Y%m%d"];
const CLOCK_FORMATS: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

fn typed<Zone: TimeZone>(text: &str, now: DateTime<Zone>, whole_day: NaiveTime) -> Result<Timestamp, String> {
    let lower = text.trim().to_lowercase();
    let ago = || {
        let span = if lower == "now" { "0s" } else { lower.trim_end_matches("ago").trim_start_matches('-').trim() };
        // To humantime, `M` is a month and `m` a minute.
        let span = if text.trim().ends_with('M') { text.trim() } else { span };
        now.to_utc().checked_sub_signed(TimeDelta::from_std(humantime::parse_duration(span).ok()?).ok()?)
    };
    let on_a_day = || {
        let (date, rest) = typed_date(&lower, now.date_naive())?;
        let rest = rest.trim_start_matches(['t', ',', ' ']);
        let clock = CLOCK_FORMATS.iter().filter_map(|format| NaiveTime::parse_and_remainder(rest, format).ok());
        let (time, zone) = clock.min_by_key(|(_, rest)| rest.len()).unwrap_or((whole_day, rest));
        let time = date.and_time(time);
        match zone.trim().trim_start_matches("utc").trim_start_matches('z') {
            _ if zone.is_empty() => {
                // A time that the clocks skipped is taken an hour later.
                let local = |time| now.timezone().from_local_datetime(&time).earliest();
                local(time).or_else(|| local(time.checked_add_signed(TimeDelta::hours(1))?)).map(|time| time.to_utc())
            }
            "" => Some(time.and_utc()),
            offset => Some(time.and_local_timezone(offset.parse::<FixedOffset>().ok()?).single()?.to_utc()),
        }
    };
    let time = ago().or_else(on_a_day).filter(|time| (0..=9999).contains(&time.year()));
    time.and_then(|time| Timestamp::from_millis(time.timestamp_millis())).ok_or_else(|| {
        format!(
            "'{}' is not a time; write a span such as 2h, yesterday, a date with the year first such as 2027-01-02, \
             '2027-01-02 13:42' or 2027-01-02T13:42:07Z",
            crate::printable(text)
        )
    })
}

/// The day that the text starts with, and the rest. A time of day alone is today's.
fn typed_date(text: &str, today: NaiveDate) -> Option<(NaiveDate, &str)> {
    let named = [("today", Some(today)), ("yesterday", today.pred_opt())];
    let named = named.into_iter().find_map(|(word, date)| Some((date?, text.strip_prefix(word)?)));
    let written = DATE_FORMATS.iter().filter_map(|format| NaiveDate::parse_and_remainder(text, format).ok());
    // A short year means that the date was written in another order, which cannot be guessed.
    let mut written = written.filter(|(date, _)| date.year() >= 1000);
    named.or_else(|| written.next()).or_else(|| text.contains(':').then_some((today, text)))
}

impl FromStr for Timestamp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        DateTime::parse_from_rfc3339(text)
            // Slower, but it takes an offset without its colon.
            .or_else(|_| text.parse())
            .map(|time| Self(time.to_utc()))
            .map_err(|_| format!("'{text}' is not a time such as 2027-01-02T13:42:07Z"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(TimestampVisitor)
    }
}

struct TimestampVisitor;

impl Visitor<'_> for TimestampVisitor {
    type Value = Timestamp;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a time such as 2027-01-02T13:42:07Z")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Timestamp, E> {
        text.parse().map_err(E::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        let now = DateTime::parse_from_rfc3339("2027-01-02T00:30:00+02:00").unwrap();
        typed(text, now, NaiveTime::MIN).map(|time| time.to_string().replace(":00.000Z", ""))
    }

    #[test]
    fn typed_times_are_read_in_the_local_zone() {
        for (text, utc) in [
            ("2h", "2027-01-01T20:30"),
            (" 90 Minutes ago", "2027-01-01T21:00"),
            ("today", "2027-01-01T22:00"),
            ("Yesterday", "2026-12-31T22:00"),
            ("yesterday 9:15 PM", "2027-01-01T19:15"),
            ("00:10", "2027-01-01T22:10"),
            ("2026-12-24", "2026-12-23T22:00"),
            ("2026/12/24 18:00", "2026-12-24T16:00"),
            ("24 Dec 2026", "2026-12-23T22:00"),
            ("December 24, 2026 18:00 UTC", "2026-12-24T18:00"),
            ("2026-12-24T18:00:00Z", "2026-12-24T18:00"),
            ("2026-12-24t18:00:00.000-05:00", "2026-12-24T23:00"),
        ] {
            assert_eq!(read(text).as_deref(), Ok(utc), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_time_is_refused() {
        for text in ["01/02/2027", "01-02-27", "2027-02-30", "2027-01-02 25:00", "", "5", "todayish", "99999years"] {
            assert!(read(text).is_err(), "{text} gave {:?}", read(text));
        }
    }
}
