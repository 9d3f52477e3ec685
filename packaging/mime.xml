<?xml version="1.0" encoding="UTF-8"?>
<!-- The types that Halation opens and that older desktops do not know. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="image/vnd.radiance">
    <comment>Radiance HDR image</comment>
    <magic priority="50">
      <match type="string" offset="0" value="#?RADIANCE"/>
      <match type="string" offset="0" value="#?RGBE"/>
    </magic>
    <glob pattern="*.hdr"/>
  </mime-type>
  <mime-type type="image/x-pfm">
    <comment>Portable float map</comment>
    <glob pattern="*.pfm"/>
  </mime-type>
  <mime-type type="image/x-portable-arbitrarymap">
    <comment>PAM image</comment>
    <glob pattern="*.pam"/>
  </mime-type>
</mime-info>
