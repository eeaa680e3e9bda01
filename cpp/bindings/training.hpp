#pragma once

#include <pybind11/functional.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "bindings/arrays.hpp"
#include "training/plain_pcd.hpp"
#include "training/stacked_rbm.hpp"

namespace rbm::bindings {

using ChosenRowNumbers = std::optional<Array<RowNumber>>;

inline Dataset to_dataset(const py::array& rows, const ChosenRowNumbers& chosen, Index width,
                          bool redraw) {
    const bool packed = py::isinstance<Array<std::uint8_t>>(rows);
    require(packed || py::isinstance<Array<float>>(rows),
            "rows must be contiguous uint8 or float32");
    require(rows.ndim() == 2 && rows.size() > 0 &&
                rows.shape(1) == (packed ? ceil_div(width, 8) : width),
            "the rows do not have this width");
    require(rows.shape(0) <= std::numeric_limits<RowNumber>::max(), "there are too many rows");
    Dataset data{rows.shape(0), width,
                 packed ? static_cast<const std::uint8_t*>(rows.data()) : nullptr,
                 packed ? nullptr : static_cast<const float*>(rows.data()), redraw};
    if (!chosen) return data;
    data.chosen = chosen->data();
    data.rows = chosen->size();
    require(
        data.rows > 0 && *std::max_element(data.chosen, data.chosen + data.rows) < rows.shape(0),
        "there is no such row");
    return data;
}

using Labels = std::optional<Array<Label>>;

inline Dataset with_labels(Dataset data, const Labels& labels, Index stored, Index classes) {
    require(labels.has_value() == (classes > 0), "labels and classes go together");
    if (!labels) return data;
    data.labels = labels->data();
    require(labels->size() == stored &&
                std::all_of(data.labels, data.labels + stored,
                            [&](Label label) { return kNoLabel <= label && label < classes; }),
            "each row needs a class or no label");
    require(LabelledRows(data).rows().rows > 0, "no row has a label");
    return data;
}

// What else is known of the stored rows.
struct RowKinds {
    std::vector<Index> categories;
    Index gaussians = 0;
    bool has_gaps = false;
    std::optional<Array<float>> weights;
};

inline Dataset with_kinds(Dataset data, const RowKinds& kinds, Index stored) {
    data.groups = to_groups(data.width, kinds.categories, RowVector::Ones(kinds.gaussians));
    data.has_gaps = kinds.has_gaps;
    require(data.levels != nullptr || (!kinds.has_gaps && kinds.gaussians == 0),
            "packed rows have only states");
    require(!data.redraw || kinds.gaussians == 0, "Gaussian units have no probabilities");
    if (!kinds.weights) return data;
    require(kinds.weights->size() == stored, "each row needs a weight");
    data.weights = kinds.weights->data();
    return data;
}

inline void check_recipe(const Recipe& recipe, const Dataset& data) {
    const std::size_t depth = recipe.machines.size();
    require(depth > 0 && recipe.batch_size > 0 && recipe.chains > 0, "the recipe is empty");
    require(recipe.method != Method::kMeanField ||
                (recipe.classes == 0 && recipe.tuning == Tuning::kNone),
            "mean-field has neither labels nor fine-tuning");
    require(recipe.method != Method::kMeanField || (data.groups.all_binary() && !data.has_gaps),
            "mean-field needs whole rows of binary units");
    require(!recipe.transposed || data.groups.all_binary(), "only binary units can be mirrored");
    require(recipe.tuning != Tuning::kUpDown || depth > 1, "up-down needs a stack");
    require(recipe.tuning != Tuning::kBackprop ||
                (recipe.classes > 0 && recipe.dropout.size() == depth + 1),
            "backprop needs labels, and a dropout for each layer");
}

inline std::vector<RBM> to_trained(std::vector<MachineArrays> arrays, const Recipe& recipe,
                                   const Dataset& data) {
    require(arrays.size() <= recipe.machines.size(), "there are too many machines");
    std::vector<RBM> trained;
    for (MachineArrays& machine : arrays) {
        const Index inputs = trained.empty() ? data.width : trained.back().hidden_units();
        const Index hidden = recipe.machines[trained.size()].hidden_units;
        const Index gaussians = trained.empty() ? data.groups.gaussians.count : 0;
        const RBM& rbm = trained.emplace_back(to_machine(std::move(machine)));
        const bool on_top = trained.size() == recipe.machines.size();
        require(rbm.inputs() == inputs && rbm.hidden_units() == hidden &&
                    rbm.groups.gaussians.count == gaussians &&
                    (rbm.classes == 0 || (on_top && rbm.classes == recipe.classes)),
                "a trained machine does not fit the recipe");
    }
    return trained;
}

using Exchange = std::function<void(Array<std::uint8_t> rows, std::uint32_t checksum)>;

inline Team to_team(Index ranks, std::function<ShareNumbers()> new_share, Exchange exchange,
                    std::function<void()> check) {
    require(ranks == 1 || (ranks > 1 && new_share && exchange), "ranks need a way to share chains");
    const auto checked_share = [ranks, new_share = std::move(new_share)] {
        const Share share = to_share(new_share());
        require((share.end - share.first) * ranks <= 2 * share.parts, "the share is too long");
        return share;
    };
    const auto as_array = [exchange = std::move(exchange)](void* rows, Index count, Index bytes,
                                                           std::uint32_t checksum) {
        const py::gil_scoped_acquire gil;
        // With an owner, the array is a view.
        exchange(Array<std::uint8_t>({count, bytes}, static_cast<std::uint8_t*>(rows), py::none()),
                 checksum);
    };
    return {ranks, checked_share, as_array, std::move(check)};
}

// The state's arrays by name, as views. Those of the machine in training last only while it is.
inline py::dict state_arrays(const py::object& owner) {
    TrainingState& state = owner.cast<StackedRBM&>().state();
    py::dict arrays;
    const auto add = [&](const std::string& name, auto& array) {
        arrays[name.c_str()] = py::cast(&array, py::return_value_policy::reference_internal, owner);
    };
    const auto add_machine = [&](const std::string& prefix, RBM& rbm) {
        add(prefix + ".weights", rbm.weights);
        add(prefix + ".visible_bias", rbm.visible_bias);
        add(prefix + ".hidden_bias", rbm.hidden_bias);
        if (rbm.groups.precisions.size() > 0) add(prefix + ".precisions", rbm.groups.precisions);
    };
    for (Index layer = 0; layer <= state.layer; ++layer) {
        add_machine("layers." + std::to_string(layer), state.stack[layer]);
        add("layers." + std::to_string(layer) + ".base_rates", state.base_rates[layer]);
    }
    if (const Sites& sites = state.stack[0].groups.sites; !sites.empty()) {
        Array<Index> sizes(static_cast<Index>(sites.size()));
        std::transform(sites.begin(), sites.end(), sizes.mutable_data(),
                       [](Range site) { return site.count; });
        arrays["layers.0.categories"] = sizes;
    }
    for (const auto& [kind, layers] : {std::pair("recognition.", &state.recognition),
                                       std::pair("generative.", &state.generative),
                                       std::pair("classifier.", &state.classifier)}) {
        for (std::size_t level = 0; level < layers->size(); ++level) {
            TunedLayer& layer = (*layers)[level];
            const std::string name = kind + std::to_string(level);
            add(name + ".weights", layer.weights);
            add(name + ".bias", layer.bias);
            add("mean_squares." + name + ".weights", layer.mean_squares.weights);
            add("mean_squares." + name + ".bias", layer.mean_squares.bias);
        }
    }
    add_machine("mean_squares", state.mean_squares);
    add("visible_offsets", state.visible_offsets);
    add("hidden_offsets", state.hidden_offsets);
    add("drift", state.drift);
    const auto add_states = [&](const char* name, BitRows& states) {
        arrays[name] = Array<Word>({states.rows(), states.words()}, states[0], owner);
    };
    add_states("chains", state.chains.visible);
    add_states("ladders.replicas", state.ladders.replicas().visible);
    add("chains.real", state.chains.real);
    add("ladders.real", state.ladders.replicas().real);
    std::vector<Index>& places = state.ladders.places();
    arrays["ladders.places"] =
        Array<Index>(static_cast<Index>(places.size()), places.data(), owner);
    arrays["ladders.betas"] =
        Array<float>(state.ladders.rungs(), state.ladders.betas().data(), owner);
    return arrays;
}

inline void bind_training(py::module_& module) {
    py::enum_<Method>(module, "Method", py::module_local())
        .value("PCD", Method::kPcd)
        .value("CD", Method::kCd)
        .value("MEAN_FIELD", Method::kMeanField)
        .value("TEMPERING", Method::kTempering);

    py::enum_<Tuning>(module, "Tuning", py::module_local())
        .value("NONE", Tuning::kNone)
        .value("UP_DOWN", Tuning::kUpDown)
        .value("BACKPROP", Tuning::kBackprop);

    py::class_<MachineRecipe>(module, "MachineRecipe", py::module_local())
        .def(py::init<Index, Index, float, float>(), "hidden_units"_a, "updates"_a,
             "learning_rate"_a, "weight_decay"_a);

    py::class_<Recipe>(module, "Recipe", py::module_local())
        .def(py::init<Method, Index, Index, Index, std::uint64_t, std::vector<MachineRecipe>>(),
             "method"_a, "sweeps"_a, "batch_size"_a, "chains"_a, "seed"_a, "machines"_a)
        .def_readwrite("transposed", &Recipe::transposed)
        .def_readwrite("classes", &Recipe::classes)
        .def_readwrite("label_weight", &Recipe::label_weight)
        .def_readwrite("tuning", &Recipe::tuning)
        .def_readwrite("tuning_stage", &Recipe::tuning_stage)
        .def_readwrite("dropout", &Recipe::dropout);

    py::class_<RowKinds>(module, "RowKinds", py::module_local())
        .def(py::init<std::vector<Index>, Index, bool, std::optional<Array<float>>>(),
             "categories"_a, "gaussians"_a, "has_gaps"_a, "weights"_a.noconvert());

    py::class_<PlainPcd>(module, "PlainPcd", py::module_local())
        .def(py::init([](MachineArrays machine, Matrix hidden, float rate, Index threads) {
                 RBM rbm = to_machine(std::move(machine));
                 require(hidden.rows() > 0 && hidden.cols() == rbm.hidden_units(),
                         "the chains do not fit the machine");
                 return std::make_unique<PlainPcd>(std::move(rbm), std::move(hidden), rate,
                                                   threads);
             }),
             "machine"_a, "hidden"_a, "rate"_a, "threads"_a)
        .def(
            "train",
            [](PlainPcd& rule, const ConstMatrixView& rows, Index batches, std::uint64_t seed) {
                require_rows(rows, rule.machine().visible_units());
                require(0 < batches && batches <= rows.rows(), "each batch needs a row");
                for (Index number = 0; number < batches; ++number) {
                    const Range batch = even_share(rows.rows(), batches, number);
                    rule.update(rows.middleRows(batch.first, batch.count), Key(seed) / number);
                }
            },
            "rows"_a, "batches"_a, "seed"_a, WithoutGil())
        .def("state", [](const PlainPcd& rule) {
            const RBM& rbm = rule.machine();
            return std::tuple(rbm.weights, rbm.visible_bias, rbm.hidden_bias, rule.hidden());
        });

    py::class_<StackedRBM>(module, "StackedRBM", py::module_local())
        .def(
            py::init([](const py::array& rows, Index width, bool redraw, const Recipe& recipe,
                        Index threads, std::vector<MachineArrays> arrays,
                        const ChosenRowNumbers& chosen, const Labels& labels, const RowKinds* kinds,
                        Index ranks, std::function<ShareNumbers()> new_share, Exchange exchange,
                        std::function<void()> check) {
                Dataset data = to_dataset(rows, chosen, width, redraw);
                if (kinds != nullptr) data = with_kinds(data, *kinds, rows.shape(0));
                check_recipe(recipe, data);
                return std::make_unique<StackedRBM>(
                    with_labels(data, labels, rows.shape(0), recipe.classes), recipe,
                    to_trained(std::move(arrays), recipe, data), threads,
                    to_team(ranks, std::move(new_share), std::move(exchange), std::move(check)));
            }),
            "rows"_a.noconvert(), "width"_a, "redraw"_a, "recipe"_a, "threads"_a,
            "trained"_a = py::tuple(), "chosen"_a.noconvert() = py::none(),
            "labels"_a.noconvert() = py::none(), "kinds"_a = py::none(), "ranks"_a = 1,
            "new_share"_a = py::none(), "exchange"_a = py::none(), "check"_a = py::none(),
            py::keep_alive<1, 2>(), py::keep_alive<1, 8>(), py::keep_alive<1, 9>(),
            py::keep_alive<1, 10>())
        .def_property_readonly("stage", [](StackedRBM& stack) { return stack.state().stage; })
        .def_property_readonly("update", [](StackedRBM& stack) { return stack.state().update; })
        .def(
            "resume",
            [](StackedRBM& stack, Index update) {
                require(stack.resume(update), "there is no such update");
            },
            "update"_a)
        .def("unsupervised_train", &StackedRBM::unsupervised_train, "most_updates"_a, WithoutGil())
        .def(
            "begin_stage",
            [](StackedRBM& stack, Index stage) {
                require(stage < stack.stages(), "there is no such stage");
                stack.begin_stage(stage);
            },
            "stage"_a, WithoutGil())
        .def("set_weight_decay", &StackedRBM::set_weight_decay, "decay"_a)
        .def(
            "up_and_down",
            [](StackedRBM& stack, const ConstMatrixView& rows) {
                require_rows(rows, stack.state().machine().inputs());
                return stack.up_and_down(rows);
            },
            "rows"_a, WithoutGil())
        .def("arrays", &state_arrays);
}

}  // namespace rbm::bindings
