find_package(EXPAT REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(LibXml2 REQUIRED)
find_package(simdjson REQUIRED)

serene_library(formats messages EXPAT::EXPAT ICU::uc ICU::i18n LibXml2::LibXml2 simdjson::simdjson
               PkgConfig::sodium)
