import os
import re

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import copy, load

required_conan_version = ">=2.4"


class Rangeline(ConanFile):
    name = "rangeline"
    description = "Point, range and history queries over a stream of keyed records"
    license = "MIT"
    settings = "os", "arch", "compiler", "build_type"
    options = {
        "with_leveldb": [True, False],
        "with_sqlite": [True, False],
        "separate_compilation": [True, False],
    }
    default_options = {"with_leveldb": True, "with_sqlite": False, "separate_compilation": False}
    exports_sources = "CMakeLists.txt", "LICENSE", "include/*"
    test_package_folder = "tests/package/managed"

    def set_version(self):
        header = load(self, os.path.join(self.recipe_folder, "include/rangeline/base/version.hpp"))
        self.version = ".".join(re.findall(r"#define RANGELINE_VERSION_[A-Z]+ (\d+)", header))

    def configure(self):
        is_compiled = self.options.separate_compilation
        self.package_type = "static-library" if is_compiled else "header-library"

    def requirements(self):
        needs = ["abseil/[>=20220623.0]", "fmt/[>=9.1.0]"]
        if self.options.with_leveldb:
            needs.append("leveldb/[>=1.23]")
        if self.options.with_sqlite:
            needs.append("sqlite3/[>=3.38]")
        for need in needs:
            self.requires(need, transitive_headers=True, transitive_libs=True)

    def package_id(self):
        if not self.info.options.separate_compilation:
            self.info.clear()

    def validate(self):
        check_min_cppstd(self, 20)

    def layout(self):
        cmake_layout(self)

    def generate(self):
        CMakeDeps(self).generate()
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables.update(
            RANGELINE_INSTALL_COMPILED=bool(self.options.separate_compilation),
            CMAKE_DISABLE_FIND_PACKAGE_leveldb=not self.options.with_leveldb,
            CMAKE_DISABLE_FIND_PACKAGE_SQLite3=not self.options.with_sqlite,
        )
        toolchain.generate()

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self):
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))

    def package_info(self):
        # CMake uses the package's own files, so the targets are those of any other installation.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["share/cmake/rangeline"]

        # The rest is for other build systems.
        self.cpp_info.bindirs = []
        if self.settings.os in ("Linux", "FreeBSD"):
            self.cpp_info.system_libs = ["pthread"]
        if not self.options.separate_compilation:
            self.cpp_info.libdirs = []
            return
        self.cpp_info.libs = ["rangeline_compiled"]
        self.cpp_info.defines = ["RANGELINE_SEPARATE_COMPILATION"]
        if self.options.with_leveldb:
            self.cpp_info.defines.append("RANGELINE_DETAIL_COMPILED_LEVELDB")
        if self.options.with_sqlite:
            self.cpp_info.defines.append("RANGELINE_DETAIL_COMPILED_SQLITE")
