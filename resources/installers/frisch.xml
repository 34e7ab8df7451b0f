<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-frisch-project">
    <comment>Frisch project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="frisch"/>
    <glob pattern="*.frisch"/>
  </mime-type>
</mime-info>
