// The private part of the Python package. It avoids pybind11/numpy.h, whose older versions read the
// arrays of NumPy 2 wrongly.

#include <future>
#include <sstream>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "app/cli/command_line.h"
#include "app/cli/open_input.h"
#include "core/analysis/reading_plan.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/output/output.h"
#include "core/summaries/save_mark.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

namespace py = pybind11;

struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs `body` without the GIL, on another thread, so that this one can notice Ctrl-C.
void RunReleased(absl::FunctionRef<absl::Status(const Work&)> body) {
  std::stop_source stop;
  absl::Status status;
  {
    const py::gil_scoped_release released;
    std::future<absl::Status> result = std::async(std::launch::async, [&] {
      const JobScope job(stop.get_token());
      return job.Checked(body({stop.get_token()}));
    });
    while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      const py::gil_scoped_acquire acquired;
      if (!stop.stop_requested() && PyErr_CheckSignals() != 0) stop.request_stop();
    }
    status = result.get();
  }
  if (stop.stop_requested()) throw py::error_already_set();
  if (!status.ok()) throw Failure(Printable(MessageOf(status)));
}

std::string RunCommand(const std::vector<std::string>& arguments) {
  std::ostringstream out;
  RunReleased([&](const Work& work) {
    std::ostringstream err;
    cli::Console console(out, err, false, work.stop);
    if (cli::RunCommandLine(arguments, console) != cli::Exit::kFailed) return absl::OkStatus();
    // The cause is the last message.
    constexpr std::string_view kStart = "\nckpt: ";
    const std::string messages = '\n' + err.str();
    return absl::UnknownError(
        std::string(Trimmed(messages.substr(messages.rfind(kStart) + kStart.size()))));
  });
  return std::move(out).str();
}

void WriteFile(const std::string& path, const std::string& content) {
  RunReleased([&](const Work& work) {
    Output output{path, {}, [&](OutputFiles& files) { return files.Add(path, content); }};
    output.makes_parent_folders = true;
    return WriteOutput(output, work);
  });
}

class OpenModel {
 public:
  using Ranges = std::vector<std::pair<int64_t, int64_t>>;

  explicit OpenModel(const std::string& path) {
    RunReleased([&](const Work&) {
      std::ostringstream unused;
      cli::Console console(unused, unused, false);
      CKPT_ASSIGN_OR_RETURN(const cli::Input input,
                            cli::OpenInput(GivenByUser(path).Absolute().text(), console));
      // A mapping that lacks keys without saying so would mislead.
      if (!input.checkpoint->is_listing_complete()) return input.checkpoint->problems().front();
      model_ = input.model;
      mark_ = MarkOfFiles(model_->save()).SerializeAsString();
      return absl::OkStatus();
    });
  }

  py::bytes Location() const { return model_->save().address.text(); }

  py::list Tensors() const {
    py::list all;
    for (const TensorInfo& info : model_->stored().tensors())
      all.append(py::make_tuple(ValidUtf8(info.key), DTypeName(info.dtype),
                                std::vector(info.shape.begin(), info.shape.end())));
    return all;
  }

  void CheckUnchanged() const {
    RunReleased([&](const Work&) {
      if (MarkOfFiles(model_->save()).SerializeAsString() == mark_) return absl::OkStatus();
      return absl::AbortedError(model_->save().address.text() +
                                " has changed since it was opened; open it again");
    });
  }

  void Read(size_t tensor, const Ranges& ranges, const py::buffer& buffer) const {
    const py::buffer_info view = buffer.request(true);
    std::span out(static_cast<std::byte*>(view.ptr), view.size * view.itemsize);
    ReadRegions(tensor, ranges, [&](const Region& region) {
      if (region.numbers.size() > out.size()) throw std::length_error("the buffer is too small");
      std::ranges::copy(region.numbers, out.begin());
      out = out.subspan(region.numbers.size());
    });
  }

  py::list ReadStrings(size_t tensor, const Ranges& ranges) const {
    std::vector<StringValue> strings;
    ReadRegions(tensor, ranges, [&](const Region& region) {
      std::ranges::copy(region.strings, std::back_inserter(strings));
    });
    py::list all;
    for (const StringValue& string : strings) all.append(py::bytes(string.head));
    return all;
  }

 private:
  using RegionSink = absl::FunctionRef<void(const Region&)>;

  void ReadRegions(size_t number, const Ranges& ranges, RegionSink take) const {
    RunReleased([&](const Work& work) {
      if (!model_->save().has_values) return HasNoValues(model_->save());
      const TensorInfo& info = model_->stored().listing().tensors.at(number);
      Box box;
      for (const auto& [start, length] : ranges) box.push_back({start, length});
      if (box == WholeBox(info.shape)) return ReadWhole(TensorAt(number), take, work);
      return ForEachRegion(model_->stored(), TensorAt(number), box, work,
                           [&](const Region& region, int64_t) {
                             take(region);
                             return true;
                           });
    });
  }

  absl::Status ReadWhole(TensorId tensor, RegionSink take, const Work& work) const {
    constexpr int64_t kElementsAtOnce = 64 << 10;
    CKPT_RETURN_IF_ERROR(model_->stored().tensor(tensor).problem);
    const auto plan = PlanReading(&model_->stored(), {&tensor, 1});
    for (CheckedReader reader(model_->stored(), tensor);;) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      CKPT_ASSIGN_OR_RETURN(const std::vector<Region> regions, reader.Next(kElementsAtOnce));
      if (regions.empty()) return absl::OkStatus();
      std::ranges::for_each(regions, take);
    }
  }

  std::shared_ptr<const Model> model_;
  std::string mark_;
};

}  // namespace

// NOLINTNEXTLINE: the macro's own code is not in our style.
PYBIND11_MODULE(_core, module) {
  UseFormats(AllFormats());
  py::register_exception<Failure>(module, "Error").attr("__module__") = "ckptscope";
  module.attr("version") = CKPTSCOPE_VERSION;
  module.def("run", RunCommand);
  module.def("write_file", WriteFile);
  py::class_<OpenModel>(module, "Model")
      .def(py::init<const std::string&>())
      .def("location", &OpenModel::Location)
      .def("tensors", &OpenModel::Tensors)
      .def("check_unchanged", &OpenModel::CheckUnchanged)
      .def("read", &OpenModel::Read)
      .def("read_strings", &OpenModel::ReadStrings);
}

}  // namespace ckptscope
