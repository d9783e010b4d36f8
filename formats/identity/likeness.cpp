#include "formats/identity/likeness.hpp"

#include "util/time.hpp"

namespace serene {
namespace {

// A notice that recurs does so daily at most, and a date that was wrong was seldom far too early.
constexpr Duration shortest_recurrence = 20h;
constexpr Duration longest_correction = 3 * one_day;

// How the two compare in one field.
struct Field {
  Field(std::uint64_t item, std::uint64_t entry)
      : agrees{item != 0 && item == entry}, differs{item != entry} {}

  bool agrees;  // and is not missing
  bool differs;
};

class Comparison {
 public:
  explicit Comparison(const Pair& pair) : pair_{pair} {}

  Likeness likeness() const {
    if (date_.differs && !is_dated_at_each_request()) return with_new_date();
    return has_moved() ? at_new_address() : strong_if(holds_at_same_address());
  }

 private:
  static Likeness strong_if(bool holds) { return holds ? Likeness::strong : Likeness::none; }
  Likeness weak_if(bool holds) const {
    return holds && pair_.listed && !pair_.corrected && !pair_.repeated ? Likeness::weak
                                                                        : Likeness::none;
  }

  bool has_moved() const { return link_.differs && !path_.agrees; }
  bool has_new_guid() const { return pair_.item.id != pair_.entry.id; }
  // Only digits tell the links apart, as they do for the posts of a series.
  bool is_series() const { return pair_.item.stem == pair_.entry.stem; }
  int agreements() const { return int{title_.agrees} + int{text_.agrees} + int{date_.agrees}; }

  bool is_dated_at_each_request() const {
    // Daily editions, such as twelve horoscopes, are dated alike too.
    const bool alike = pair_.dated_alike && advance_ > 0s && advance_ < shortest_recurrence;
    return pair_.listed && (alike || (pair_.follows_clock && !link_.differs && !text_.differs));
  }

  // One more field is enough, but a new GUID at the very same link may be the next of a series.
  bool holds_at_same_address() const {
    if (!title_.differs && (!text_.differs || date_.agrees)) return true;
    if (!has_new_guid() || link_.differs) return agreements() > 0;
    return text_.agrees && date_.agrees && pair_.timed;
  }

  Likeness at_new_address() const {
    const bool mostly_new_links = pair_.in_bulk || pair_.all_moved;
    const bool same_page = page_.agrees && title_.agrees && !text_.differs;
    if (agreements() == 3 && (pair_.timed || !is_series() || pair_.repeated || mostly_new_links))
      return Likeness::strong;
    if (same_page &&
        (date_.agrees ? mostly_new_links : pair_.listed && (pair_.in_bulk || pair_.dated_alike)))
      return Likeness::strong;
    if (agreements() < 2 || pair_.repeated) return Likeness::none;
    if (pair_.in_bulk || pair_.has_token ||
        (title_.agrees && text_.agrees && (!has_new_guid() || date_.differs)))
      return Likeness::strong;
    return weak_if(int{pair_.timed && date_.agrees} + int{pair_.in_place} + int{!is_series()} > 1);
  }

  Likeness with_new_date() const {
    if (title_.differs) return Likeness::none;
    return link_.differs ? with_new_date_and_link() : strong_if(is_redated());
  }

  Likeness with_new_date_and_link() const {
    // A site that changes its software often changes its time zone too.
    const bool is_shifted = std::chrono::abs(advance_) < shortest_recurrence;
    if (pair_.in_bulk && !pair_.repeated && title_.agrees &&
        (path_.agrees || (text_.agrees && is_shifted)))
      return Likeness::strong;
    const bool is_next_of_series = is_series() && advance_ > 0s && !pair_.has_dated_link;
    return weak_if(pair_.in_place && advance_ <= longest_correction && !text_.differs &&
                   !is_next_of_series && (text_.agrees || (title_.agrees && is_series())));
  }

  // And not posted again.
  bool is_redated() const {
    if (pair_.item.body != pair_.entry.body) return false;
    if (has_new_guid() && !(text_.agrees && (pair_.regenerates || pair_.in_bulk))) return false;
    if (pair_.entry.date == 0 || advance_ < shortest_recurrence) return true;
    if (pair_.repeated) return false;
    if (pair_.short_feed) return !pair_.alone && pair_.dated_alike && !has_new_guid();
    return pair_.listed || !pair_.alone;
  }

  const Pair& pair_;
  Field link_{pair_.item.link, pair_.entry.link};
  Field page_{pair_.item.page, pair_.entry.page};
  Field path_{pair_.item.path, pair_.entry.path};
  Field title_{pair_.item.title, pair_.entry.title};
  Field text_{pair_.item.words, pair_.entry.words};
  Field date_{pair_.item.date, pair_.entry.date};
  Duration advance_ = 1s * pair_.item.date - 1s * pair_.entry.date;
};

}  // namespace

Likeness likeness_of(const Pair& pair) {
  return Comparison{pair}.likeness();
}

}  // namespace serene
