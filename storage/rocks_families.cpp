#include "storage/rocks_families.hpp"

#include <rocksdb/sst_file_writer.h>

#include <algorithm>
#include <map>

#include "storage/keys.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;

bool within_one_table(std::string_view from, std::string_view to) {
  const auto table = from.substr(0, 2);
  return table.size() == 2 &&
         (to.starts_with(table) || (table[1] != '\xFF' && to == end_of(table)));
}

class RocksView : public Readable {
 public:
  explicit RocksView(const RocksFamilies& families) : families_{families} {
    reading_.snapshot = families.db->GetSnapshot();
    reading_.fill_cache = false;
  }
  RocksView(const RocksView&) = delete;
  RocksView& operator=(const RocksView&) = delete;
  ~RocksView() override { families_.db->ReleaseSnapshot(reading_.snapshot); }

  std::optional<std::string> get(std::string_view key) const override {
    return families_.get(reading_, key);
  }

  void scan(std::string_view from, std::string_view to, const Visit& visit) const override {
    families_.scan(reading_, from, to, visit);
  }

 private:
  RocksFamilies families_;
  rocksdb::ReadOptions reading_;
};

// One table file for each family. A file's ranges do not erase its own keys.
class StagedTables : public StagedWrite {
 public:
  StagedTables(const RocksFamilies& families, fs::path folder)
      : families_{families}, folder_{std::move(folder)} {}
  StagedTables(const StagedTables&) = delete;
  StagedTables& operator=(const StagedTables&) = delete;
  ~StagedTables() override {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  Result<Nothing> add(const Batch& batch) override {
    return attempt([&] {
      for (const auto& operation : batch) add(operation);
      return Nothing{};
    });
  }

  Result<Nothing> install() override {
    return attempt([&] {
      std::vector<rocksdb::IngestExternalFileArg> files;
      for (const auto& [family, writer] : writers_) {
        check(writer->Finish());
        auto& file = files.emplace_back();
        file.column_family = family;
        file.external_files = {path_for(family)};
        file.options.move_files = true;
        file.options.write_global_seqno = false;
      }
      // The files bypass the log, so they must not outlast the writes that came before them.
      rocksdb::WriteOptions synced;
      synced.sync = true;
      rocksdb::WriteBatch nothing;
      check(families_.db->Write(synced, &nothing));
      if (!files.empty()) check(families_.db->IngestExternalFiles(files));
      return Nothing{};
    });
  }

 private:
  static void check(const rocksdb::Status& status) { value_or_throw(outcome_of(status)); }

  void add(const Operation& operation) {
    const auto& [kind, key, value] = operation;
    if (kind == Operation::Kind::erase_range) {
      for (auto* family : {families_.small, families_.bulky}) {
        check(writer_for(family).DeleteRange(key, value));
      }
      return;
    }
    auto& writer = writer_for(families_.family_of(key));
    check(kind == Operation::Kind::put ? writer.Put(key, value) : writer.Delete(key));
  }

  fs::path path_for(const rocksdb::ColumnFamilyHandle* family) const {
    return folder_ / (family->GetName() + ".sst");
  }

  rocksdb::SstFileWriter& writer_for(rocksdb::ColumnFamilyHandle* family) {
    auto& writer = writers_[family];
    if (writer) return *writer;
    std::error_code reported_by_open;
    fs::create_directories(folder_, reported_by_open);
    writer = std::make_unique<rocksdb::SstFileWriter>(rocksdb::EnvOptions{},
                                                      families_.db->GetOptions(family), family);
    check(writer->Open(path_for(family)));
    return *writer;
  }

  RocksFamilies families_;
  fs::path folder_;
  std::map<rocksdb::ColumnFamilyHandle*, std::unique_ptr<rocksdb::SstFileWriter>> writers_;
};

}  // namespace

Result<Nothing> outcome_of(const rocksdb::Status& status) {
  if (status.ok()) return Nothing{};
  return fail(ErrorCode::unavailable, "the store failed: " + status.ToString());
}

rocksdb::ColumnFamilyHandle* RocksFamilies::family_of(std::string_view key) const {
  const auto table = static_cast<Table>(key.size() > 1 ? key[1] : 0);
  const bool is_bulky = table == Table::entry || table == Table::event || table == Table::icon ||
                        table == Table::preview || table == Table::seen_base ||
                        table == Table::document;
  return is_bulky ? bulky : small;
}

std::optional<std::string> RocksFamilies::get(const rocksdb::ReadOptions& reading,
                                              std::string_view key) const {
  std::string value;
  const auto status = db->Get(reading, family_of(key), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  value_or_throw(outcome_of(status));
  return value;
}

void RocksFamilies::scan(rocksdb::ReadOptions reading, std::string_view from, std::string_view to,
                         const Readable::Visit& visit) const {
  const rocksdb::Slice bound{to};
  reading.iterate_upper_bound = &bound;
  std::vector wanted{family_of(from)};
  if (!within_one_table(from, to)) wanted = {small, bulky};
  std::vector<rocksdb::Iterator*> created;
  value_or_throw(outcome_of(db->NewIterators(reading, wanted, &created)));
  const std::vector<std::unique_ptr<rocksdb::Iterator>> rows{created.begin(), created.end()};
  for (const auto& row : rows) row->Seek(from);
  const auto earlier = [](const auto& left, const auto& right) {
    return left->Valid() && (!right->Valid() || left->key().compare(right->key()) < 0);
  };
  for (;;) {
    auto& row = **std::ranges::min_element(rows, earlier);
    if (!row.Valid() || !visit(row.key().ToStringView(), row.value().ToStringView())) break;
    row.Next();
  }
  for (const auto& row : rows) value_or_throw(outcome_of(row->status()));
}

Result<Nothing> RocksFamilies::write(const Batch& batch) const {
  rocksdb::WriteBatch writes;
  for (const auto& [kind, key, value] : batch) {
    if (kind == Operation::Kind::put) writes.Put(family_of(key), key, value);
    if (kind == Operation::Kind::erase) writes.Delete(family_of(key), key);
    if (kind != Operation::Kind::erase_range) continue;
    writes.DeleteRange(family_of(key), key, value);
    if (!within_one_table(key, value))
      writes.DeleteRange(family_of(key) == small ? bulky : small, key, value);
  }
  return outcome_of(db->Write({}, &writes));
}

std::unique_ptr<Readable> RocksFamilies::view() const {
  return std::make_unique<RocksView>(*this);
}

std::unique_ptr<StagedWrite> RocksFamilies::stage(const fs::path& folder) const {
  return std::make_unique<StagedTables>(*this, folder);
}

}  // namespace serene
