"""Takes the place of the stock hook, which collects every module, header and test of torch."""

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules

# torch reads the source of these modules as it imports them.
module_collection_mode = dict.fromkeys(
    [
        "torch._dynamo.config",
        "torch._export.config",
        "torch._functorch.config",
        "torch._inductor.config",
        "torch.compiler.config",
        "torch.distributed.config",
        "torch.functional",
        "torch.fx.experimental._config",
        "torch.nn.functional",
        "torch.nn.modules.rnn",
        "torch.utils.serialization.config",
    ],
    "pyz+py",
)
# These are imported by name, the first when an optimiser is made.
hiddenimports = [
    *collect_submodules("torch._dynamo.polyfills"),
    *collect_submodules("torch._native"),
]
binaries = collect_dynamic_libs("torch")
datas = collect_data_files("torch", includes=["bin/torch_shm_manager*"])
