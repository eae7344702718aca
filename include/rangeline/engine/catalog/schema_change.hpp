#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/boundary/fold_rule.hpp"

#include "rangeline/engine/catalog/widening_planner.hpp"
#include "rangeline/engine/format/schema.hpp"

// The rules by which a stored schema may become a declared one. Nothing here touches the store.

namespace rangeline::detail {

/// Whether `field` is `name` or lies inside it.
inline bool isWithinField(std::string_view field, std::string_view name) {
  return field.starts_with(name) && (field.size() == name.size() || field[name.size()] == '.');
}

class SchemaChange {
 public:
  /// The first two must outlive it. `format` is the store's.
  SchemaChange(const Schema& stored, const TableDeclaration& declared, std::uint64_t format)
      : format_(format),
        stored_(&stored),
        declared_(&declared.spec),
        folds_(&declared.folds),
        plan_(&declared.migration),
        schema_(stored) {}

  /// The next schema. A mirror that `hasData` must be told what fills a new index.
  [[gnu::cold]] absl::StatusOr<Schema> resolve(bool hasData) {
    if (schema_.layouts.empty()) {
      schema_.keyType = declared_->keyType;
      schema_.point = declared_->point;
    } else if (schema_.keyType != declared_->keyType) {
      return failedPrecondition(
          "its keys are stored as {}, not {}; open it with the stored type, or use another name",
          schema_.keyType, declared_->keyType);
    } else {
      live_.assign(stored_->declaredFields().begin(), stored_->declaredFields().end());
      dormant_.assign(stored_->dormantFields().begin(), stored_->dormantFields().end());
    }
    for (const auto& [from, to] : plan_->renamedFields) RANGELINE_DETAIL_TRY(rename(from, to));
    RANGELINE_DETAIL_TRY(matchFields());
    if (const std::string* field = widenedFieldOf(schema_.point)) {
      return failedPrecondition(
          "field {} cannot be widened, since the point index reads it; keep its type, or use "
          "another name",
          quote(*field));
    }
    // The ranks that the stored values lack are taken from their field, as they are needed.
    if (!schema_.point.hasProjection() && !declared_->point.projection.field.empty())
      schema_.point = declared_->point;
    if (schema_.point != declared_->point) {
      return failedPrecondition(
          "its point index keeps {}, not {}; pass the same PointIndexProcessor, or use another "
          "name",
          describePoint(schema_.point), describePoint(declared_->point));
    }
    if (schema_.hasChangelog && !declared_->changelog && !plan_->dropsChangelog) {
      return failedPrecondition(
          "its changelog was left out; pass a Changelog, or Migration().dropChangelog()");
    }
    schema_.hasChangelog = declared_->changelog.has_value();
    RANGELINE_DETAIL_TRY(dropIndexes());
    for (const IndexSpec& spec : declared_->indexes) {
      if (schema_.findIndex(spec.name) == nullptr) RANGELINE_DETAIL_TRY(addIndex(spec, hasData));
    }
    if (hasData && schema_.versionedPart() != stored_->versionedPart()) {
      return failedPrecondition(
          "a versioned index chooses the current values, so a mirror that has data cannot gain, "
          "lose or change one; copy the rows to a new mirror");
    }
    return std::move(schema_);
  }

 private:
  using FieldIds = std::vector<std::uint64_t>;

  bool holds(const FieldIds& ids, std::string_view name) const {
    return std::any_of(ids.begin(), ids.end(), [&](std::uint64_t id) {
      return isWithinField(schema_.fields[id].name, name);
    });
  }

  bool isRemoved(std::uint64_t id) const {
    return std::any_of(
        plan_->removedFields.begin(), plan_->removedFields.end(),
        [&](const std::string& name) { return isWithinField(schema_.fields[id].name, name); });
  }

  bool isDeclared(std::string_view name) const {
    return std::any_of(declared_->fields.begin(), declared_->fields.end(),
                       [&](const FieldSpec& field) { return isWithinField(field.name, name); });
  }

  [[gnu::cold]] absl::Status rename(const std::string& from, const std::string& to) {
    if (from.empty() || !isDeclared(to)) return absl::OkStatus();
    const auto isKept = [&](std::string_view name) {
      return holds(live_, name) ||
             std::any_of(dormant_.begin(), dormant_.end(), [&](std::uint64_t id) {
               return isWithinField(schema_.fields[id].name, name) && !isRemoved(id);
             });
    };
    if (isKept(to)) {
      if (!isKept(from) || isDeclared(from)) return absl::OkStatus();
      // Either field may hold the values that the program means to read.
      return failedPrecondition(
          "field {0} cannot be renamed to {1}, which is stored too; leave the rename out to keep "
          "{1}, or first open the mirror without {1} and with Migration().removeField({1})",
          quote(from), quote(to));
    }
    const auto apply = [&](std::string& name) {
      if (isWithinField(name, from)) name.replace(0, from.size(), to);
    };
    for (const std::uint64_t id : stored_->layouts.empty() ? FieldIds() : stored_->layouts.back())
      apply(schema_.fields[id].name);
    apply(schema_.point.projection.field);
    for (SchemaIndex& index : schema_.indexes) {
      apply(index.spec.projection.field);
      apply(index.spec.id.field);
    }
    return absl::OkStatus();
  }

  /// Leaves in `live_` the fields that the last program had and this one lacks.
  [[gnu::cold]] absl::Status matchFields() {
    FieldIds declared;
    std::vector<FieldSpec> added;
    for (const FieldSpec& field : declared_->fields) {
      RANGELINE_DETAIL_ASSIGN(const std::optional<std::uint64_t> stored, takeStoredField(field));
      declared.push_back(stored.value_or(schema_.fields.size()));
      if (stored) continue;
      if (!schema_.layouts.empty() && field.fallback.empty()) {
        return failedPrecondition(
            "the new field {} needs a default value that its codec can encode", quote(field.name));
      }
      added.push_back(field);
      addField(field, {});
    }
    if (!added.empty()) RANGELINE_DETAIL_TRY(checkRemovalsDeclared(added));
    addLayout(declared);
    return absl::OkStatus();
  }

  std::uint64_t addField(const FieldSpec& field, std::string widening) {
    schema_.fields.push_back(
        {field.name, field.type, field.kinds, field.fallback, {}, std::move(widening)});
    return schema_.fields.size() - 1;
  }

  /// The id of the stored field that `field` is, or widens. A dormant field of any other type is
  /// another field of the same name.
  [[gnu::cold]] absl::StatusOr<std::optional<std::uint64_t>> takeStoredField(
      const FieldSpec& field) {
    const auto live = std::find_if(live_.begin(), live_.end(), [&](std::uint64_t id) {
      return schema_.fields[id].name == field.name || schema_.fields[id].name.empty() ||
             field.name.empty();
    });
    const auto dormant = std::find_if(dormant_.begin(), dormant_.end(), [&](std::uint64_t id) {
      return schema_.fields[id].isSameField(field);
    });
    const auto take = [](FieldIds& ids, FieldIds::iterator at) {
      const std::uint64_t id = *at;
      ids.erase(at);
      return std::optional(id);
    };
    if (live != live_.end() && schema_.fields[*live].isSameField(field)) return take(live_, live);
    if (dormant != dormant_.end()) return take(dormant_, dormant);
    for (const FieldIds& narrower : candidatesFor(field)) {
      if (const auto widening = WideningPlanner::plan(schema_.fields, narrower, field))
        return std::optional(widen(*widening, field));
    }
    if (live != live_.end()) return changedField(schema_.fields[*live], field);
    if (const FieldSpec* wider = findWiderField(field)) return changedField(*wider, field);
    return std::optional<std::uint64_t>();
  }

  /// The sets of stored fields that `field` may widen, the likeliest first.
  [[gnu::cold]] std::vector<FieldIds> candidatesFor(const FieldSpec& field) const {
    std::vector<FieldIds> candidates(2);  // of a struct: with its dormant members, and without
    for (const FieldIds* ids : {&live_, &dormant_}) {
      for (const std::uint64_t id : *ids) {
        const std::string& name = schema_.fields[id].name;
        if (name == field.name && ids == &live_) return {{id}};
        if (isRemoved(id)) continue;
        if (name == field.name) {
          candidates.push_back({id});
        } else if (field.name.empty() || isWithinField(name, field.name)) {
          candidates[0].push_back(id);
          if (ids == &live_) candidates[1].push_back(id);
        }
      }
    }
    return candidates;
  }

  /// Puts `field` in the place of the narrower ones, and returns its id.
  [[gnu::cold]] std::uint64_t widen(const Widening& widening, const FieldSpec& field) {
    widened_.push_back(field.name);
    for (const std::uint64_t id : widening.fields) {
      std::erase(live_, id);
      std::erase(dormant_, id);
    }
    const std::uint64_t id = widening.fields.front();
    if (!widening.conversions.front().changesNothing())
      return addField(field, encodeWidening(widening));
    // The rows need no new layout, so pages keep their totals. The copy is for `findWiderField`.
    addField(FieldSpec(schema_.fields[id]), {});
    schema_.fields[id].type = field.type;
    return id;
  }

  /// The stored field that has taken the place of `field`, or null.
  [[gnu::cold]] const FieldSpec* findWiderField(const FieldSpec& field) const {
    const auto isSame = [&](const FieldSpec& former) { return former.isSameField(field); };
    if (std::none_of(stored_->fields.begin(), stored_->fields.end(), isSame)) return nullptr;
    for (const FieldIds* ids : {&live_, &dormant_}) {
      for (const std::uint64_t id : *ids) {
        const FieldSpec& kept = schema_.fields[id];
        if (isRemoved(id) || !isWithinField(field.name, kept.name)) continue;
        FieldSpec wider = kept;
        wider.name = field.name;
        if (!kept.widening.empty() || WideningPlanner::plan({field}, {0}, wider)) return &kept;
      }
    }
    return nullptr;
  }

  /// The name of a field that `index` reads and this change widens, or null.
  const std::string* widenedFieldOf(const IndexSpec& index) const {
    for (const std::string& name : widened_) {
      for (const std::string* read : {&index.projection.field, &index.id.field}) {
        if (!read->empty() && isWithinField(name, *read)) return &name;
      }
    }
    return nullptr;
  }

  /// The stored fields that are neither declared nor removed lie dormant.
  [[gnu::cold]] void addLayout(const FieldIds& declared) {
    FieldIds layout = live_;
    layout.insert(layout.end(), dormant_.begin(), dormant_.end());
    std::erase_if(layout, [&](std::uint64_t id) { return isRemoved(id); });
    layout.insert(layout.begin(), declared.begin(), declared.end());
    if (!schema_.layouts.empty() && layout == schema_.layouts.back() &&
        declared.size() == stored_->declaredFields().size())
      return;
    if (layout != declared) schema_.layouts.push_back(declared);
    schema_.layouts.push_back(std::move(layout));
  }

  [[gnu::cold]] static absl::Status changedField(const FieldSpec& stored, const FieldSpec& field) {
    if (stored.name.empty() || field.name.empty()) {
      return failedPrecondition(
          "its values are stored as {}, not {}; open it with the stored type, or use another name",
          stored.name.empty() ? stored.type : "a struct",
          field.name.empty() ? field.type : "a struct");
    }
    return failedPrecondition(
        "field {} is stored as {}, not {}; keep its type or widen it, or add a field of another "
        "name",
        quote(stored.name), stored.type, stored.name == field.name ? field.type : "a struct");
  }

  [[gnu::cold]] absl::Status checkRemovalsDeclared(const std::vector<FieldSpec>& added) const {
    for (const std::uint64_t id : live_) {
      const FieldSpec& removed = schema_.fields[id];
      if (isRemoved(id)) continue;
      for (const FieldSpec& field : added) {
        FieldSpec renamed = field;
        renamed.name = removed.name;
        if (field.type != removed.type && !WideningPlanner::plan(schema_.fields, {id}, renamed))
          continue;
        return failedPrecondition(
            "field {0} is gone and {1} is new; pass Migration().renameField({0}, {1}) or "
            "Migration().removeField({0})",
            quote(removed.name), quote(field.name));
      }
      return failedPrecondition(
          "field {0} is gone and no new field has its type, {1}; pass Migration().removeField({0})",
          quote(removed.name), removed.type);
    }
    return absl::OkStatus();
  }

  /// A fold's grace may change. Format 2 does not record what a fold groups by, and gains that once
  /// the store has been raised.
  static bool isSameIndex(IndexSpec stored, IndexSpec declared) {
    if (stored.kind != IndexKind::kFold) return stored == declared;
    if (!stored.hasProjection()) declared.projection = {};
    for (IndexSpec* fold : {&stored, &declared})
      fold->id.type = FoldRule(fold->id.type).withoutGrace();
    return stored == declared;
  }

  [[gnu::cold]] absl::Status dropIndexes() {
    for (SchemaIndex& index : std::exchange(schema_.indexes, {})) {
      const std::string& name = index.spec.name;
      const auto declared = std::find_if(declared_->indexes.begin(), declared_->indexes.end(),
                                         [&](const IndexSpec& spec) { return spec.name == name; });
      const std::string* widened = widenedFieldOf(index.spec);
      if (declared != declared_->indexes.end() && isSameIndex(index.spec, *declared) &&
          widened == nullptr) {
        if (format_ >= kFoldFormat) index.spec = *declared;
        schema_.indexes.push_back(std::move(index));
      } else if (plan_->droppedIndexes.contains(name)) {
        schema_.garbage.push_back(index.part);
      } else if (declared == declared_->indexes.end()) {
        return failedPrecondition(
            "the stored index {0} was left out; pass its processor, or Migration().dropIndex({0})",
            quote(name));
      } else if (widened != nullptr) {
        return failedPrecondition(
            "index {0} reads field {1}, which is now wider; rebuild it with "
            "Migration().dropIndex({0}) and a fill",
            quote(name), quote(*widened));
      } else {
        return failedPrecondition(
            "index {0} is stored as {1}, but declared as {2}; declare it as stored, or rebuild it "
            "with Migration().dropIndex({0}) and a fill",
            quote(name), describe(index.spec), describe(*declared));
      }
    }
    return absl::OkStatus();
  }

  [[gnu::cold]] absl::Status addIndex(const IndexSpec& spec, bool hasData) {
    if (hasData) RANGELINE_DETAIL_TRY(checkFill(spec));
    if (schema_.nextPart == KeySpace::kMaxPart) {
      return failedPrecondition("it has used up its {} index numbers; copy it to a new mirror",
                                KeySpace::kMaxPart);
    }
    schema_.indexes.push_back({spec, schema_.nextPart++});
    return absl::OkStatus();
  }

  [[gnu::cold]] absl::Status checkFill(const IndexSpec& spec) const {
    if (spec.kind == IndexKind::kFold) return checkFoldFill(spec.name);
    const auto fill = plan_->fills.find(spec.name);
    const bool isSecondary = spec.kind == IndexKind::kSecondary;
    if (fill == plan_->fills.end() || (isSecondary && fill->second)) {
      return failedPrecondition(
          "index {0} is new and the mirror has data; pass Migration().fillFromLatest({0}){1}",
          quote(spec.name), isSecondary ? "" : " or fillFromHistory");
    }
    if (!fill->second) return absl::OkStatus();
    const SchemaIndex* source = stored_->findIndex(*fill->second);
    if (source != nullptr && source->spec.kind == IndexKind::kRange) return absl::OkStatus();
    return failedPrecondition("index {} is to be filled from {}, which is no stored range index",
                              quote(spec.name), quote(*fill->second));
  }

  /// A fold is filled from what it reads, and nothing else.
  [[gnu::cold]] absl::Status checkFoldFill(const std::string& target) const {
    const IndexIdentity* index = nullptr;
    for (const auto& fold : *folds_) {
      if (fold->target()->info().name == target) index = fold->index();
    }
    const auto fill = plan_->fills.find(target);
    if (fill != plan_->fills.end() &&
        fill->second == (index != nullptr ? std::optional(index->name) : std::nullopt))
      return absl::OkStatus();
    return failedPrecondition(
        "the fold into {0} is new and the mirror has data; pass Migration().fillFrom{1}({0}{2})",
        quote(target), index != nullptr ? "History" : "Latest",
        index != nullptr ? ", " + quote(index->name) : "");
  }

  std::uint64_t format_;
  const Schema* stored_;
  const TableSpec* declared_;
  const std::vector<std::shared_ptr<const FoldDeclaration>>* folds_;
  const MigrationPlan* plan_;
  Schema schema_;
  FieldIds live_;  ///< the stored fields that the last program had
  FieldIds dormant_;
  std::vector<std::string> widened_;  ///< the names of the fields that this change widens
};

}  // namespace rangeline::detail
